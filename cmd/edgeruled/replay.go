package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "replay --state-dir DIR",
		Short:   "Make each logged decision again from its inputs, and show whether it matches",
		Example: "  edgeruled replay --state-dir /var/lib/edgerule",
	}
	return readsLog(command, replayLog)
}

func replayLog(c *cobra.Command, reader *statedir.Reader) error {
	var matched, different, skipped int
	var lastSkip string
	err := control.ReplayLog(reader, func(r control.Replayed) {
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
}
