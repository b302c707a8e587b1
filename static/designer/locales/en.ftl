## Settings, by their paths

setting-copies = Copies
setting-distribute = Deal rows over the next steps (else copy)
setting-cluster_schema = Cluster schema
setting-partitioning-method = Partitioning
setting-partitioning-schema_name = Partition schema
setting-partitioning-field_name = Partition by field
setting-description = Description
setting-parallel = Start the next entries together
setting-is_enabled = Send errors along a hop
setting-target_step = Target step
setting-nr_valuename = Field for the number of errors
setting-descriptions_valuename = Field for the description
setting-fields_valuename = Field for the faulty fields
setting-codes_valuename = Field for the code
setting-max_errors = Most errors
setting-max_pct_errors = Most errors (%)
setting-min_pct_rows = Rows before the % counts
setting-name = Name
setting-type = Type
setting-server = Host
setting-port = Port
setting-database = Database
setting-username = User
setting-password = Password
setting-access = Access
setting-attributes-attribute-code = Name
setting-attributes-attribute-attribute = Value
setting-hostname = Host
setting-webAppName = Web application
setting-master = Is the master
setting-base_port = First port
setting-sockets_buffer_size = Buffer size
setting-sockets_flush_interval = Flush every (rows)
setting-sockets_compressed = Compress
setting-dynamic = Dynamic
setting-slaveservers-name = Name
setting-partitions_per_slave = Partitions on each slave
setting-partition-id = Id
setting-connection = Connection
setting-schema = Schema
setting-table = Table
setting-timeout_days = Keep for (days)
setting-capture_step_performance = Record the steps' performance
setting-parameters-parameter-name = Name
setting-parameters-parameter-default_value = Default
setting-parameters-parameter-description = Description
setting-extended_description = Long description
setting-pass_batchid = Pass the batch id on
setting-unique_connections = One transaction for each connection
setting-job-log-table = Job
setting-jobentry-log-table = Job entries
setting-channel-log-table = Log channels
setting-trans-log-table = Transformation
setting-step-log-table = Steps
setting-perf-log-table = Performance

## Lists among the settings

list-attributes-attribute = Options
list-slaveservers-name = Servers
list-partition = Partitions
list-parameters-parameter = Parameters

## Choices among the settings

choice-none = None
choice-ModPartitioner = By remainder
choice-Mirror = Mirror
choice-Error = Error
choice-Minimal = Minimal
choice-Basic = Basic
choice-Detailed = Detailed
choice-Debug = Debug
choice-Rowlevel = Row level
choice-AND = and
choice-OR = or
choice-AND-NOT = and not
choice-OR-NOT = or not
choice-XOR = either or
choice-IS-NULL = is null
choice-IS-NOT-NULL = is not null
choice-IN-LIST = is in the list
choice-CONTAINS = contains
choice-STARTS-WITH = starts with
choice-ENDS-WITH = ends with
choice-LIKE = like
choice-REGEXP = matches

## Counters

counter-input = Input
counter-read = Read
counter-written = Written
counter-output = Output
counter-updated = Updated
counter-rejected = Rejected
counter-errors = Errors

## Statuses of a run

status-queued = Queued
status-running = Running
status-paused = Paused
status-succeeded = Succeeded
status-failed = Failed
status-stopped = Stopped
status-interrupted = Interrupted

## What a connection's test says of its link

protection-local = It is a file on the server.
protection-plain = The link is not encrypted.
protection-encrypted = The link is encrypted, but the server's certificate is not verified.
protection-verified = The link is encrypted, and the server's certificate is verified.
protection-unknown = The driver does not tell whether the link is encrypted.

## canvas/commands

note = Note
ok = OK
disable = Disable
enable = Enable
follow-always = Follow always
follow-when-true = Follow when true
follow-when-false = Follow when false
use-as-role = Use as: { $role }
send-the-main-rows = Send the main rows
send-the-errors = Send the errors
hop-to-name = Hop to [{ $name }]
align-in-a-row = Align in a row
align-in-a-column = Align in a column
space-evenly-across = Space evenly across
space-evenly-down = Space evenly down
copy-rows-each-next = Copy rows to each next step
deal-rows-over-next = Deal rows over the next steps
edit = Edit…
view = View…
open-what-it-calls = Open what it calls
preview = Preview
show-fields = Show fields
breakpoint = Breakpoint…
duplicate = Duplicate
delete = Delete
new-note = New note…
lay-out = Lay out
show-sampled-rows = Show sampled rows

## canvas/palette

job-one-start = A job has one Start.
find-a-step = Find a step
nothing-matches = Nothing matches.
palette = Palette

## dom

cancel = Cancel
close = Close

## forms/condition

field = Field
compare-with = Compare with
other-field = Other field
value = Value
test = Test
joined-by = Joined by
add-a-condition = Add a condition
make-it-a-group = Make it a group
remove = Remove
not = not

## forms/controls

default = (default)

## forms/grid

move-up = Move up
actions = Actions
add-a-row = Add a row
cells-take-paste-from = Cells take a paste from a spreadsheet.

## forms/pages

options = Options
get-fields = Get fields
remove-this-script = Remove this script
add-a-script = Add a script
more = More

## forms/part

xml-must-one-tag = The XML must be one <{ $tag }>.
faulty-xml-was-dropped = The faulty XML was dropped.
entry = Entry
copies = Copies
error-hop = Error hop
label-must-number = [{ $label }] must be a number.
map-fields = Map fields
samovar-does-not-know = Samovar does not know the type { $type }. Its XML is kept as it is.
name = Name

## forms/settings

add = Add
shared-object-same-name = A shared object of the same name, in this folder or above, takes the place of one here.
settings-test = Test
it-connects = It connects.{" "}
clusters = Clusters
partitions = Partitions
general = General
parameters = Parameters
connections = Connections
slaves = Slaves
log-tables = Log tables
settings = Settings

## forms/upload

other-jobs-may-read = Other jobs may read it. A new version reaches them only once it is published.
folder-name-exists-already = { $folder }{ $name } exists already
keep-both = Keep both
save-as-next-version = Save as its next version
upload-a-file = Upload a file

## help/files

file-no-rows-or = The file has no rows, or was not found.
choose-a-file-first = Choose a file first.
choose-files-encoding-first = Choose the file's encoding first, such as GBK.
first-line-looks-like = The first line looks like a title. Text file input can pass over it: raise its number of header lines.
fields-proposed-for-files = Fields are proposed for files of under 2 million characters. Choose a shorter sample.
check-name-values-could = Check [{ $name }]: its values could also be of the form { $other }.

## help/tables

choose-connection-and-table = Choose a connection and a table first.
no-fields-reach-this = No fields reach this step yet. Join it to a step that has no problem, or preview the step before it.
table-does-not-exist = The table does not exist. The SQL button makes it.
column = Column
type = Type
tables-field = Field
map-fields-to-columns = Map fields to columns
choose-fields-write-first = Choose the fields to write first.
table-every-column-already = The table has every column already.
sql-been-run = The SQL has been run.
sql-for-the-table = SQL for the table
execute = Execute

## model/hops

always = always
true = true
false = false
errors = errors
deal = deal
copy = copy
no-hop-can-lead = No hop can lead to Start.
that-hop-would-make = That hop would make a loop.

## model/parts

it-needs-a-name = It needs a name.
name-name-taken = The name [{ $name }] is taken.

## server

your-login-ended-reload = Your login has ended. Reload the page: your changes are kept.

## start

give-name-first = Give it a name first.
path-exists-already = { $path } exists already.
new-transformation = New transformation
new-job = New job
copy-tables = Copy tables…
designer = Designer
folder = Folder
open-a-file = Open a file

## studio

canvas = Canvas
published = published
not-published = not published
not-saved = not saved
undo = Undo
redo = Redo
studio-new-note = New note
zoom-out = Zoom out
zoom-in = Zoom in
fit-to-the-window = Fit to the window
versions = Versions
schedule = Schedule
run = Run
publish = Publish
save = Save
your-unsaved-changes-back = Your unsaved changes are back, without their passwords. Type those in again.
studio-your-unsaved-changes-back = Your unsaved changes are back. Undo drops them.

## work/copies

read-source = Read source
write-target = Write target
latest-in-target = Latest in target
or-the-beginning = Or the beginning
read-target = Read target
types-of-target = Types of target
sort-target = Sort target
types-of-source = Types of source
sort-source = Sort source
compare = Compare
empty-text-copied-as = An empty text is copied as it is, and not as null
start = Start
table-exists = { $table } exists?
create-table = Create { $table }
copy-table = Copy { $table }
success = Success

## work/panel

length = Length
precision = Precision
not-known-mend-problems = Not known: mend the problems before it, or preview it.
choose-step-and-press = Choose a step, and press Preview.
problems = Problems
fields = Fields
sampled-rows = Sampled rows
results = Results
reading = Reading…
you-may-look-at = You may look at this file, but not change it.
no-problems-found = No problems found.
departures-from-kettle = Departures from Kettle
choose-a-step = Choose a step.
input = Input
output = Output
no-row-passed-here = No row has passed here.
run-and-choose-hop = Run it, and choose a hop or a step.

## work/preview

preview-again = Preview again
these-rows-that-came = These are the rows that came in a minute.
step-count-rows-at = [{ $step }]: { $count } rows, of at most { $most }. Steps that write were left out.

## work/runner

runner-true = True
runner-false = False
nothing-been-run-here = Nothing has been run here yet.
run-pauses-at-each = A run pauses at each row of this step that meets the condition.
breakpoint-at-name = Breakpoint at [{ $name }]
on-the-cluster = On the cluster
on-this-server = On this server
saves-and-runs-what = It saves and runs what you see, with the latest versions of other files. Nothing is published, but targets are written to.
where = Where
log-level = Log level
saved-to-be-run = Saved to be run
these-figures-may-out = These figures may be out of date.
pause = Pause
continue = Continue
stop = Stop
run-id = Run { $id }
status = Status
paused-at-row-step = Paused at a row of [{ $step }]

## work/saving

this-what-saving-yours = This is what saving yours would change in that version, which stays in the history.
someone-else-saved-this = Someone else has saved this file
save-mine = Save mine
take-theirs = Take theirs
save-a-version = Save a version
what-has-changed = What has changed
version-version-is-published = Version { $version } is published.
save-your-changes-first = Save your changes first.
schedules-will-run-version = Schedules will run version { $version } of this file, and the latest versions of all that it needs.

## work/wizard

in-full = In full
incrementally = Incrementally
sync-differences = Sync differences
method = Method
timestamp = Timestamp
source-and-target-same = Source and target are the same. Choose another connection or schema.
table-no-primary-key = [{ $table }] has no primary key, so it can only be copied in full.
table-no-column-with = [{ $table }] has no column with a time.
give-name-and-choose = Give a name, and choose at least one table.
two-tables-named-name = Two tables named [{ $name }] would go to one target.
made-by-the-wizard = Made by the wizard
make-connections-first-on = Make the connections first, on the Connections page.
wizard-copy-tables = Copy tables
all-tables = All tables
schema = Schema
table = Table
source = Source
target = Target
target-schema = Target schema
name-of-the-job = Name of the job
find-a-table = Find a table
table-that-target-lacks = A table that the target lacks is created. A copy in full empties the target's table first, and a sync deletes rows that the source does not have.
make-the-job = Make the job
