package main

import (
	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/control/statedir"
)

func exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "export --state-dir DIR",
		Short:   "Print the logged series and requests, as data to retrain or evaluate on",
		Long:    "Print the file that edgerule pull fetches, for a controller that no workstation can reach. The controller may be running.",
		Example: "  edgeruled export --state-dir /var/lib/edgerule > site1.csv",
	}
	return readsLog(command, func(c *cobra.Command, reader *statedir.Reader) error {
		past, err := history.ExportLog(reader)
		if err != nil {
			return err
		}
		return past.Write(privateOutput(c))
	})
}
