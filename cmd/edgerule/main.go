// Command edgerule learns decision rules from history, and evaluates and ships them.
package main

import (
	"os"

	"github.com/spf13/cobra"

	_ "github.com/edgerule/edgerule/internal/kind/trainers" // registers the kinds
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/internal/support/memory"
)

// commands is the list of sub-commands, in the order of the help text.
var commands = []func() *cobra.Command{
	demoCommand,
	sampleCommand,
	fetchCommand,
	dataCommand,
	initCommand,
	trainCommand,
	evaluateCommand,
	sizeCommand,
	retrainCommand,
	decideCommand,
	inspectCommand,
	sendCommand,
	pullCommand,
	keygenCommand,
	signCommand,
	pushCommand,
	rollbackCommand,
	reportCommand,
	fleetCommand,
}

func main() {
	memory.Conserve()
	os.Exit(cli.Run(rootCommand()))
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "edgerule",
		Short: "Learn a decision rule from history, for a controller to run",
		Example: `  edgerule sample market > market.csv
  edgerule train examples/market-battery.toml --data market.csv -o battery.edgerule
  edgerule evaluate battery.edgerule --data market.csv`,
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	completeChoices(root)
	return root
}
