package main

import (
	"testing"

	"github.com/edgerule/edgerule/internal/testkit/clitest"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) { clitest.CheckHelp(t, rootCommand) }
