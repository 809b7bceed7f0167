// Package cli is what both programs share: exit statuses, the version, and JSON output.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/safetext"
)

// version is set by the linker for a release.
var version string

// Version returns the program's version.
func Version() string {
	info, ok := debug.ReadBuildInfo()
	if ok && version == "" {
		return info.Main.Version
	}
	return version
}

type usageError struct{ error }

// WrongCall returns a usage error, which ends the program with status 2.
func WrongCall(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

type failure struct{ error }

// Run executes root and returns the exit status: 0, 1 for a failure, or 2 for a usage error. The first
// Ctrl-C or SIGTERM cancels the command's context, and a second one ends the program.
func Run(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	root.Version = Version()
	root.SilenceErrors = true
	root.SilenceUsage = true
	markFailures(root)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), safetext.WithoutPasswords(err.Error()))
	if errors.As(err, &failure{}) {
		return 1
	}
	fmt.Fprintf(root.ErrOrStderr(), "Run '%s --help' for usage.\n", command.CommandPath())
	return 2
}

// markFailures wraps the errors that commands return, to distinguish them from cobra's usage errors.
func markFailures(command *cobra.Command) {
	run := command.RunE
	if run != nil {
		command.RunE = func(c *cobra.Command, args []string) error {
			err := run(c, args)
			if err == nil || errors.As(err, &usageError{}) {
				return err
			}
			return failure{err}
		}
	}
	for _, child := range command.Commands() {
		markFailures(child)
	}
}

// Require marks flags that a call must give.
func Require(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
}

// Warner returns a function that writes a warning to the command's standard error.
func Warner(command *cobra.Command) func(format string, args ...any) {
	return func(format string, args ...any) {
		fmt.Fprintf(command.ErrOrStderr(), "warning: "+format+"\n", args...)
	}
}

// WriteJSON writes value as indented JSON.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
