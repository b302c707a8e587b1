alert-title = Samovar: { $what }
alert-test = a test
alert-failure = { $path } failed
alert-timeout = { $path } timed out
alert-late = { $path } is late
alert-no-daemon = no daemon is running
alert-daemon-recovery = a daemon runs again
alert-recovery = { $path } has recovered
