## Settings, by their paths

setting-copies = 副本数
setting-distribute = 分发记录（否则复制）
setting-cluster_schema = 集群方案
setting-partitioning-method = 分区方法
setting-partitioning-schema_name = 分区方案
setting-partitioning-field_name = 分区字段
setting-description = 描述
setting-parallel = 并行执行后续作业项
setting-is_enabled = 启用错误处理
setting-target_step = 目标步骤
setting-nr_valuename = 错误数字段
setting-descriptions_valuename = 错误描述字段
setting-fields_valuename = 错误列名字段
setting-codes_valuename = 错误编码字段
setting-max_errors = 最大错误数
setting-max_pct_errors = 最大错误百分比
setting-min_pct_rows = 计算百分比前的最少行数
setting-name = 名称
setting-type = 类型
setting-server = 主机
setting-port = 端口
setting-database = 数据库
setting-username = 用户名
setting-password = 密码
setting-access = 访问方式
setting-attributes-attribute-code = 名称
setting-attributes-attribute-attribute = 值
setting-hostname = 主机
setting-webAppName = Web 应用名
setting-master = 是主服务器
setting-base_port = 起始端口
setting-sockets_buffer_size = 缓存大小
setting-sockets_flush_interval = 刷新间隔（行）
setting-sockets_compressed = 压缩
setting-dynamic = 动态
setting-slaveservers-name = 名称
setting-partitions_per_slave = 每台子服务器的分区数
setting-partition-id = ID
setting-connection = 数据库连接
setting-schema = 模式
setting-table = 表
setting-timeout_days = 保留天数
setting-capture_step_performance = 监控步骤性能
setting-parameters-parameter-name = 名称
setting-parameters-parameter-default_value = 默认值
setting-parameters-parameter-description = 描述
setting-extended_description = 详细描述
setting-pass_batchid = 传递批次 ID
setting-unique_connections = 使用唯一连接（事务）
setting-job-log-table = 作业
setting-jobentry-log-table = 作业项
setting-channel-log-table = 日志通道
setting-trans-log-table = 转换
setting-step-log-table = 步骤
setting-perf-log-table = 性能

## Lists among the settings

list-attributes-attribute = 连接选项
list-slaveservers-name = 服务器
list-partition = 分区
list-parameters-parameter = 参数

## Choices among the settings

choice-none = 无
choice-ModPartitioner = 取余
choice-Mirror = 镜像
choice-Error = 错误
choice-Minimal = 最少
choice-Basic = 基本
choice-Detailed = 详细
choice-Debug = 调试
choice-Rowlevel = 行级
choice-AND = 且
choice-OR = 或
choice-AND-NOT = 且非
choice-OR-NOT = 或非
choice-XOR = 异或
choice-IS-NULL = 为空
choice-IS-NOT-NULL = 不为空
choice-IN-LIST = 在列表中
choice-CONTAINS = 包含
choice-STARTS-WITH = 开头是
choice-ENDS-WITH = 结尾是
choice-LIKE = LIKE
choice-REGEXP = 匹配正则

## Counters

counter-input = 输入
counter-read = 读
counter-written = 写
counter-output = 输出
counter-updated = 更新
counter-rejected = 拒绝
counter-errors = 错误

## Statuses of a run

status-queued = 排队中
status-running = 运行中
status-paused = 已暂停
status-succeeded = 成功
status-failed = 失败
status-stopped = 已停止
status-interrupted = 已中断

## What a connection's test says of its link

protection-local = 它是服务器上的文件。
protection-plain = 连接未加密。
protection-encrypted = 连接已加密，但未验证服务器证书。
protection-verified = 连接已加密，且已验证服务器证书。
protection-unknown = 驱动程序未告知连接是否加密。

## canvas/commands

note = 注释
ok = 确定
disable = 禁用
enable = 启用
follow-always = 无条件
follow-when-true = 结果为真时
follow-when-false = 结果为假时
use-as-role = 用作：{ $role }
send-the-main-rows = 发送正常记录
send-the-errors = 发送错误记录
hop-to-name = 连接到 [{ $name }]
align-in-a-row = 水平对齐
align-in-a-column = 垂直对齐
space-evenly-across = 水平均匀分布
space-evenly-down = 垂直均匀分布
copy-rows-each-next = 复制记录到每个后续步骤
deal-rows-over-next = 分发记录到后续步骤
edit = 编辑…
view = 查看…
open-what-it-calls = 打开被调用的文件
preview = 预览
show-fields = 显示字段
breakpoint = 断点…
duplicate = 复制一份
delete = 删除
new-note = 新建注释…
lay-out = 自动布局
show-sampled-rows = 查看采样记录

## canvas/palette

job-one-start = 一个作业只能有一个“开始”。
find-a-step = 查找步骤
nothing-matches = 没有匹配项。
palette = 步骤列表

## dom

cancel = 取消
close = 关闭

## forms/condition

field = 字段
compare-with = 比较对象
other-field = 另一字段
value = 值
test = 条件
joined-by = 连接方式
add-a-condition = 添加条件
make-it-a-group = 变为条件组
remove = 删除
not = 非

## forms/controls

default = （默认）

## forms/grid

move-up = 上移
actions = 操作
add-a-row = 添加一行
cells-take-paste-from = 可以从电子表格直接粘贴。

## forms/pages

options = 选项
get-fields = 获取字段
remove-this-script = 删除这个脚本
add-a-script = 添加脚本
more = 更多

## forms/part

xml-must-one-tag = XML 必须是一个 <{ $tag }>。
faulty-xml-was-dropped = 有误的 XML 已丢弃。
entry = 作业项
copies = 并行
error-hop = 错误处理
label-must-number = [{ $label }] 必须是数字。
map-fields = 字段映射
samovar-does-not-know = Samovar 不认识类型 { $type }，它的 XML 会原样保存。
name = 名称

## forms/settings

add = 添加
shared-object-same-name = 本目录或上级目录中的同名共享对象优先于这里的定义。
settings-test = 测试
it-connects = 连接成功。
clusters = 集群
partitions = 分区
general = 常规
parameters = 参数
connections = 数据库连接
slaves = 子服务器
log-tables = 日志表
settings = 设置

## forms/upload

other-jobs-may-read = 其他作业可能正在读取它。新版本只有在发布之后才会被它们读到。
folder-name-exists-already = { $folder }{ $name } 已存在
keep-both = 两个都保留
save-as-next-version = 保存为它的新版本
upload-a-file = 上传文件

## help/files

file-no-rows-or = 文件不存在，或没有内容。
choose-a-file-first = 请先选择文件。
choose-files-encoding-first = 请先选择文件的编码，例如 GBK。
first-line-looks-like = 第一行像是标题。请使用“文本文件输入”并增加头部行数。
fields-proposed-for-files = 只能为少于 200 万字符的文件推荐字段，请选择较短的样例。
check-name-values-could = 请检查 [{ $name }]：它的值也可能是 { $other } 格式。

## help/tables

choose-connection-and-table = 请先选择数据库连接和表。
no-fields-reach-this = 还没有字段到达这个步骤。请先连接一个没有问题的步骤，或预览上一个步骤。
table-does-not-exist = 表不存在，可用“SQL”按钮创建。
column = 表字段
type = 类型
tables-field = 流字段
map-fields-to-columns = 字段映射
choose-fields-write-first = 请先选择要写入的字段。
table-every-column-already = 表中已有全部字段，无需执行 SQL。
sql-been-run = SQL 已执行。
sql-for-the-table = 表的 SQL
execute = 执行

## model/hops

always = 无条件
true = 真
false = 假
errors = 错误
deal = 分发
copy = 复制
no-hop-can-lead = 连接不能指向“开始”。
that-hop-would-make = 这条连接会形成循环。

## model/parts

it-needs-a-name = 名称不能为空。
name-name-taken = 名称 [{ $name }] 已被使用。

## server

your-login-ended-reload = 登录已过期。请刷新页面，未保存的修改不会丢失。

## start

give-name-first = 请先填写名称。
path-exists-already = { $path } 已存在。
new-transformation = 新建转换
new-job = 新建作业
copy-tables = 复制表向导…
designer = 设计器
folder = 目录
open-a-file = 打开文件

## studio

canvas = 画布
published = 已发布
not-published = 未发布
not-saved = 未保存
undo = 撤销
redo = 重做
studio-new-note = 新建注释
zoom-out = 缩小
zoom-in = 放大
fit-to-the-window = 适应窗口
versions = 版本
schedule = 调度
run = 运行
publish = 发布
save = 保存
your-unsaved-changes-back = 已恢复未保存的修改，但不含其中的密码。请重新填写密码。
studio-your-unsaved-changes-back = 已恢复未保存的修改。撤销即可放弃。

## work/copies

read-source = 读取源表
write-target = 写入目标表
latest-in-target = 目标表的最新时间
or-the-beginning = 空表则从头开始
read-target = 读取目标表
types-of-target = 目标表类型
sort-target = 目标表排序
types-of-source = 源表类型
sort-source = 源表排序
compare = 比较
empty-text-copied-as = 空字符串原样复制，不变成空值
start = 开始
table-exists = { $table } 存在？
create-table = 创建 { $table }
copy-table = 复制 { $table }
success = 成功

## work/panel

length = 长度
precision = 精度
not-known-mend-problems = 未知：请先解决前面的问题，或预览该步骤。
choose-step-and-press = 选择一个步骤，然后点击“预览”。
problems = 问题
fields = 字段
sampled-rows = 采样记录
results = 结果
reading = 正在读取…
you-may-look-at = 你可以查看这个文件，但不能修改。
no-problems-found = 没有发现问题。
departures-from-kettle = 与 Kettle 的差异
choose-a-step = 请选择一个步骤。
input = 输入字段
output = 输出字段
no-row-passed-here = 没有记录经过这里。
run-and-choose-hop = 运行后，选择一条连接或一个步骤。

## work/preview

preview-again = 重新预览
these-rows-that-came = 这是一分钟内得到的记录。
step-count-rows-at = [{ $step }]：{ $count } 行（最多 { $most } 行）。写入类步骤未执行。

## work/runner

runner-true = 真
runner-false = 假
nothing-been-run-here = 还没有运行。
run-pauses-at-each = 该步骤每输出一条满足条件的记录，运行就暂停一次。
breakpoint-at-name = [{ $name }] 的断点
on-the-cluster = 在集群上
on-this-server = 在本服务器
saves-and-runs-what = 将保存并运行画布上的内容，其他文件使用最新版本。不会发布，但会真实写入目标。
where = 运行位置
log-level = 日志级别
saved-to-be-run = 运行前保存
these-figures-may-out = 以下数据可能不是最新的。
pause = 暂停
continue = 继续
stop = 停止
run-id = 运行记录 { $id }
status = 状态
paused-at-row-step = 在 [{ $step }] 的一条记录处暂停

## work/saving

this-what-saving-yours = 以下是保存你的版本将对该版本造成的改动。对方的版本仍保留在历史中。
someone-else-saved-this = 其他人已保存了这个文件
save-mine = 保存我的版本
take-theirs = 采用对方的版本
save-a-version = 保存新版本
what-has-changed = 修改说明
version-version-is-published = 版本 { $version } 已发布。
save-your-changes-first = 请先保存修改。
schedules-will-run-version = 此后调度将运行这个文件的版本 { $version }，以及它所需文件的最新版本。

## work/wizard

in-full = 全量
incrementally = 增量
sync-differences = 差异同步
method = 方式
timestamp = 时间字段
source-and-target-same = 源和目标相同，请选择其他连接或模式。
table-no-primary-key = [{ $table }] 没有主键，只能全量复制。
table-no-column-with = [{ $table }] 没有时间字段。
give-name-and-choose = 请填写名称并至少选择一个表。
two-tables-named-name = 两个名为 [{ $name }] 的表会写入同一个目标。
made-by-the-wizard = 由向导生成
make-connections-first-on = 请先在“连接”页面创建数据库连接。
wizard-copy-tables = 复制表
all-tables = 全部表
schema = 模式
table = 表
source = 源连接
target = 目标连接
target-schema = 目标模式
name-of-the-job = 作业名称
find-a-table = 查找表
table-that-target-lacks = 目标中不存在的表会被创建。全量复制会先清空目标表；差异同步会删除源表中没有的记录。
make-the-job = 生成作业
