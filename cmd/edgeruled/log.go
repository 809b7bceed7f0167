package main

import (
	"bufio"
	"cmp"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control/statedir"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func stateDirFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "state-dir", "", "the `folder` of the controller's log, history and plan")
}

// readsLog gives a command the flag --state-dir, and has it run on a copy of that log. It warns if part of the log is damaged.
func readsLog(command *cobra.Command, run func(*cobra.Command, *statedir.Reader) error) *cobra.Command {
	var dir string
	stateDirFlag(command, &dir)
	cli.Require(command, "state-dir")
	command.Args = cobra.NoArgs
	command.RunE = func(c *cobra.Command, _ []string) error {
		reader, err := statedir.OpenReader(dir)
		if err != nil {
			return err
		}
		defer reader.Close()
		if reader.Damaged {
			cli.Warner(c)("the log in %s is damaged: what cannot be read is left out", dir)
		}
		return run(c, reader)
	}
	return command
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
	var asCSV bool
	command := &cobra.Command{
		Use:     "log --state-dir DIR",
		Short:   "Print the logged decisions as JSON Lines, oldest first",
		Long:    "Print the logged decisions as JSON Lines, oldest first. The controller may be running.",
		Example: "  edgeruled log --state-dir /var/lib/edgerule --csv > decisions.csv",
	}
	command.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	return readsLog(command, func(c *cobra.Command, reader *statedir.Reader) error {
		out := bufio.NewWriter(privateOutput(c))
		write := reader.WriteJSONLines
		if asCSV {
			write = reader.WriteCSV
		}
		return cmp.Or(write(out), out.Flush())
	})
}
