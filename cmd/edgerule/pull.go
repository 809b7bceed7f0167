package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func pullCommand() *cobra.Command {
	var (
		from   target
		output string
	)
	command := &cobra.Command{
		Use:   "pull --broker URL --id ID -o FILE",
		Short: "Fetch a controller's history, as data to retrain or evaluate on",
		Long: "Fetch the series and the requests that a controller has logged, into a file that --data reads as it is.\n" +
			"If the file exists, only what is new or revised is fetched, so a pull that was cut off resumes.",
		Example: "  edgerule pull --broker mqtt://localhost --id site1 -o site1.csv",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if err := checkOutput(output, nil); err != nil {
				return err
			}
			pulled, err := remote.Pull(c.Context(), from.broker, from.id, output)
			if pulled.Skipped > 0 {
				cli.Warner(c)("%d requests are too large for a message: edgeruled export has them", pulled.Skipped)
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(c.OutOrStdout(), "fetched %d values and %d requests; %s holds %s\n", pulled.Values, pulled.Requests, output, pulled.History.Summary())
			return nil
		},
	}
	from.flags(command)
	command.Flags().StringVarP(&output, "output", "o", "", "the history's CSV `file`, which is made or brought up to date")
	cli.Require(command, "output")
	return command
}
