// Command edgeruled runs a model on a field controller.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/cli"
)

// commands is the list of sub-commands, in the order of the help text.
var commands = []func() *cobra.Command{
	checkCommand,
	releaseCommand,
	logCommand,
	exportCommand,
	replayCommand,
	benchCommand,
}

func main() { os.Exit(cli.Run(rootCommand())) }

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := runCommand()
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}
