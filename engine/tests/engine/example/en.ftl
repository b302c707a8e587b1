step-Initials = Initials
    .option-words_field = Field with the words
    .option-initials_field = New field
    .option-capitals = In capitals
