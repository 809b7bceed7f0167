package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/store"
)

// verifyTime is far more than the largest log takes. Pages that point in a circle take for ever.
const verifyTime = 5 * time.Minute

// verifyLogCommand fails only for damage.
func verifyLogCommand() *cobra.Command {
	return &cobra.Command{
		Use: "verify-log FILE", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			debug.SetMaxStack(1 << 20)
			if err := store.Verify(args[0]); errors.Is(err, store.ErrDamaged) {
				return err
			}
			return nil
		},
	}
}

// verifyInChild checks the log in a process of its own, since a damaged page can end the one that reads it.
func verifyInChild(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), verifyTime)
	defer cancel()
	child := exec.CommandContext(ctx, self, "verify-log", "--", path)
	if err = child.Run(); child.ProcessState == nil {
		return store.Verify(path) // under an emulator a program may be unable to start itself
	}
	if child.ProcessState.ExitCode() > 0 || ctx.Err() != nil {
		return store.ErrDamaged
	}
	return err
}
