step-Initials = 首字母
    .option-words_field = 文本字段
    .option-initials_field = 新字段
    .option-capitals = 转为大写
