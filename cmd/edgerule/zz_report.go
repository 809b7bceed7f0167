package main

func init() { commands = append(commands, reportCommand) }
