package main

import (
	"github.com/spf13/cobra"
)

// fleetCommands is the list of fleet's sub-commands. Each takes the manifest as its argument.
var fleetCommands = []func() *cobra.Command{
	fleetTrainCommand,
	fleetPushCommand,
	fleetStatusCommand,
}

func fleetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "fleet",
		Short:   "Train, update and watch the sites of a manifest",
		Example: "  edgerule fleet train fleet.toml",
		// Without these two, a misspelt sub-command would print the help and exit with 0.
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	for _, child := range fleetCommands {
		command.AddCommand(child())
	}
	return command
}
