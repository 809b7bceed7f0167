package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func stateDirFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "state-dir", "", "the `folder` of the controller's log, history and plan")
}

// openLog opens a copy of the log, and warns if part of it is damaged.
func openLog(c *cobra.Command, dir string) (*statedir.Reader, error) {
	reader, err := statedir.OpenReader(dir)
	if err == nil && reader.Damaged {
		cli.Warner(c)("the log in %s is damaged: what cannot be read is left out", dir)
	}
	return reader, err
}

// privateOutput returns the command's output. If that is a file, it is made readable by its owner alone.
func privateOutput(c *cobra.Command) io.Writer {
	file, ok := c.OutOrStdout().(*os.File)
	if !ok {
		return c.OutOrStdout()
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return file
	}
	if err := file.Chmod(info.Mode() &^ 0o077); err != nil {
		cli.Warner(c)("other users may be able to read the output: %v", err)
	}
	return file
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
			reader, err := openLog(c, dir)
			if err != nil {
				return err
			}
			defer reader.Close()
			out := bufio.NewWriter(privateOutput(c))
			write := reader.WriteJSONLines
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
			reader, err := openLog(c, dir)
			if err != nil {
				return err
			}
			defer reader.Close()
			var matched, different, skipped int
			var lastSkip string
			err = control.ReplayLog(reader, func(r control.Replayed) {
				switch {
				case r.Difference != "":
					different++
					fmt.Fprintf(c.OutOrStdout(), "decision %d of %s differs: %s\n", r.Record.ID, r.Record.Time.Format(time.RFC3339), r.Difference)
				case r.Skipped != "":
					skipped++
					if r.Skipped != lastSkip {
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
