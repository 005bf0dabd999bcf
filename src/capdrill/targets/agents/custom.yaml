id: custom
licence: your own
terms: your own
disabled: it stands for an agent of your own. Write a short target file for it, and pass that file's path
