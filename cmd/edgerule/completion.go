package main

import (
	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/train/learn"
)

// completeChoices has the shell offer the values of the flags that take one of a few, on command and those below it.
func completeChoices(command *cobra.Command) {
	choices := map[string][]string{
		"device":     {"cpu", "cuda"},
		"readings":   {"mean", "energy", "instant", "counter"},
		"date-order": {"day-first", "month-first"},
		"decimal":    {"point", "comma"},
		"time-marks": {"start", "end"},
	}
	for _, method := range learn.Methods {
		choices["method"] = append(choices["method"], string(method))
	}
	for flag, values := range choices {
		_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // it fails where there is no such flag
	}
	for _, below := range command.Commands() {
		completeChoices(below)
	}
}
