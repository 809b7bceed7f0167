package main

import (
	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func exportCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:     "export --state-dir DIR",
		Short:   "Print the logged series and requests, as data to retrain or evaluate on",
		Long:    "Print the file that edgerule pull fetches, for a controller that no workstation can reach. The controller may be running.",
		Example: "  edgeruled export --state-dir /var/lib/edgerule > site1.csv",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			reader, err := openLog(c, dir)
			if err != nil {
				return err
			}
			defer reader.Close()
			past, err := history.ExportLog(reader)
			if err != nil {
				return err
			}
			return past.Write(privateOutput(c))
		},
	}
	stateDirFlag(command, &dir)
	cli.Require(command, "state-dir")
	return command
}
