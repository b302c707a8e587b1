// The labels of what belongs to no type of step: a document's settings, those that all steps have, and conditions.

import { t, type Words } from "../words.ts";

const SETTINGS: Record<string, Words> = {
  copies: ["Copies", "副本数"],
  distribute: ["Deal rows over the next steps (else copy)", "分发记录（否则复制）"],
  cluster_schema: ["Cluster schema", "集群方案"],
  "partitioning/method": ["Partitioning", "分区方法"],
  "partitioning/schema_name": ["Partition schema", "分区方案"],
  "partitioning/field_name": ["Partition by field", "分区字段"],
  description: ["Description", "描述"],
  parallel: ["Start the next entries together", "并行执行后续作业项"],
  is_enabled: ["Send errors along a hop", "启用错误处理"],
  target_step: ["Target step", "目标步骤"],
  nr_valuename: ["Field for the number of errors", "错误数字段"],
  descriptions_valuename: ["Field for the description", "错误描述字段"],
  fields_valuename: ["Field for the faulty fields", "错误列名字段"],
  codes_valuename: ["Field for the code", "错误编码字段"],
  max_errors: ["Most errors", "最大错误数"],
  max_pct_errors: ["Most errors (%)", "最大错误百分比"],
  min_pct_rows: ["Rows before the % counts", "计算百分比前的最少行数"],
  name: ["Name", "名称"],
  type: ["Type", "类型"],
  server: ["Host", "主机"],
  port: ["Port", "端口"],
  database: ["Database", "数据库"],
  username: ["User", "用户名"],
  password: ["Password", "密码"],
  access: ["Access", "访问方式"],
  "attributes/attribute/code": ["Name", "名称"],
  "attributes/attribute/attribute": ["Value", "值"],
  hostname: ["Host", "主机"],
  webAppName: ["Web application", "Web 应用名"],
  master: ["Is the master", "是主服务器"],
  base_port: ["First port", "起始端口"],
  sockets_buffer_size: ["Buffer size", "缓存大小"],
  sockets_flush_interval: ["Flush every (rows)", "刷新间隔（行）"],
  sockets_compressed: ["Compress", "压缩"],
  dynamic: ["Dynamic", "动态"],
  "slaveservers/name": ["Name", "名称"],
  partitions_per_slave: ["Partitions on each slave", "每台子服务器的分区数"],
  "partition/id": ["Id", "ID"],
  connection: ["Connection", "数据库连接"],
  schema: ["Schema", "模式"],
  table: ["Table", "表"],
  timeout_days: ["Keep for (days)", "保留天数"],
  capture_step_performance: ["Record the steps' performance", "监控步骤性能"],
  "parameters/parameter/name": ["Name", "名称"],
  "parameters/parameter/default_value": ["Default", "默认值"],
  "parameters/parameter/description": ["Description", "描述"],
  extended_description: ["Long description", "详细描述"],
  pass_batchid: ["Pass the batch id on", "传递批次 ID"],
  unique_connections: ["One transaction for each connection", "使用唯一连接（事务）"],
  "job-log-table": ["Job", "作业"],
  "jobentry-log-table": ["Job entries", "作业项"],
  "channel-log-table": ["Log channels", "日志通道"],
  "trans-log-table": ["Transformation", "转换"],
  "step-log-table": ["Steps", "步骤"],
  "perf-log-table": ["Performance", "性能"],
};

const LISTS: Record<string, Words> = {
  "attributes/attribute": ["Options", "连接选项"],
  "slaveservers/name": ["Servers", "服务器"],
  partition: ["Partitions", "分区"],
  "parameters/parameter": ["Parameters", "参数"],
};

const CHOICES: Record<string, Words> = {
  none: ["None", "无"],
  ModPartitioner: ["By remainder", "取余"],
  Mirror: ["Mirror", "镜像"],
  Error: ["Error", "错误"],
  Minimal: ["Minimal", "最少"],
  Basic: ["Basic", "基本"],
  Detailed: ["Detailed", "详细"],
  Debug: ["Debug", "调试"],
  Rowlevel: ["Row level", "行级"],
  AND: ["and", "且"],
  OR: ["or", "或"],
  "AND NOT": ["and not", "且非"],
  "OR NOT": ["or not", "或非"],
  XOR: ["either or", "异或"],
  "IS NULL": ["is null", "为空"],
  "IS NOT NULL": ["is not null", "不为空"],
  "IN LIST": ["is in the list", "在列表中"],
  CONTAINS: ["contains", "包含"],
  "STARTS WITH": ["starts with", "开头是"],
  "ENDS WITH": ["ends with", "结尾是"],
  LIKE: ["like", "LIKE"],
  REGEXP: ["matches", "匹配正则"],
};

/** By the setting's path, or else by its last tag. */
export function settingWords(path: string): Words {
  const tag = path.slice(path.lastIndexOf("/") + 1);
  return SETTINGS[path] ?? SETTINGS[tag] ?? [tag, tag];
}

export function listWords(path: string): Words {
  return LISTS[path] ?? [path, path];
}

/** A choice that has no label, such as a type's name, is shown as it is. */
export function choiceWords(choice: string): Words {
  return (Object.hasOwn(CHOICES, choice) && CHOICES[choice]) || [choice, choice];
}

export function choiceLabel(choice: string): string {
  return t(...choiceWords(choice));
}
