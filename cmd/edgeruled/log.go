package main

import (
	"bufio"
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/cli"
	"github.com/edgerule/edgerule/internal/controller"
	"github.com/edgerule/edgerule/internal/store"
)

func stateDirFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "state-dir", "", "the `folder` of the controller's log, history and plan")
}

func logCommand() *cobra.Command {
	var (
		dir   string
		asCSV bool
	)
	command := &cobra.Command{
		Use:     "log --state-dir DIR",
		Short:   "Print the logged decisions as JSON Lines, oldest first",
		Long:    "Print the logged decisions as JSON Lines, oldest first. The controller may be running.",
		Example: "  edgeruled log --state-dir /var/lib/edgerule --csv > decisions.csv",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			reader, err := store.OpenReader(dir)
			if err != nil {
				return err
			}
			defer reader.Close()
			write, out := reader.WriteJSONLines, bufio.NewWriter(c.OutOrStdout())
			if asCSV {
				write = reader.WriteCSV
			}
			return cmp.Or(write(out), out.Flush())
		},
	}
	stateDirFlag(command, &dir)
	command.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	cli.Require(command, "state-dir")
	return command
}

func replayCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:     "replay --state-dir DIR",
		Short:   "Make each logged decision again from its inputs, and show whether it matches",
		Example: "  edgeruled replay --state-dir /var/lib/edgerule",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			var matched, different, skipped int
			var lastSkip string
			err := controller.Replay(dir, func(r controller.Replayed) {
				switch {
				case r.Difference != "":
					different++
					fmt.Fprintf(c.OutOrStdout(), "decision %d of %s differs: %s\n", r.Record.ID, r.Record.Time.Format(time.RFC3339), r.Difference)
				case r.Skipped != "":
					if skipped++; r.Skipped != lastSkip {
						cli.Warner(c)("skipping from decision %d on: %s", r.Record.ID, r.Skipped)
					}
				default:
					matched++
				}
				lastSkip = r.Skipped
			})
			if err != nil {
				return err
			}
			fmt.Fprintf(c.OutOrStdout(), "%d decisions: %d match, %d differ, %d skipped\n", matched+different+skipped, matched, different, skipped)
			if different > 0 {
				return fmt.Errorf("%d decisions came out differently", different)
			}
			return nil
		},
	}
	stateDirFlag(command, &dir)
	cli.Require(command, "state-dir")
	return command
}
