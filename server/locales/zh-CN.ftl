alert-title = Samovar：{ $what }
alert-test = 测试消息
alert-failure = { $path } 运行失败
alert-timeout = { $path } 运行超时
alert-late = { $path } 未按时启动
alert-no-daemon = 没有守护进程在运行，作业不会启动
alert-daemon-recovery = 守护进程已恢复
alert-recovery = { $path } 已恢复
