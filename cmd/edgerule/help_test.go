package main

import (
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/testkit/clitest"
)

func TestEveryCommandHasHelpWithAnExample(t *testing.T) { clitest.CheckHelp(t, rootCommand) }

func TestTheShellOffersAFlagsChoices(t *testing.T) {
	for line, want := range map[string]string{"train --method=": "alm-sgda\n", "fleet train --device=": "cuda\n", "init battery --decimal=": "comma\n"} {
		if offered, _ := say(t, 0, "__complete "+line); !strings.Contains(offered, want) {
			t.Errorf("after %s it offers %q", line, offered)
		}
	}
}
