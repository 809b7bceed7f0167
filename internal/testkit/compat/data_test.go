package compat

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/testkit/models"
)

// makeData writes a case's made-up data, and returns its path. The command is that of
// `edgerule sample`, or names data for an example that has no sample.
func makeData(t *testing.T, command string, rows int) string {
	switch command {
	case "neighbours":
		return saveData(t, neighbours(t, rows))
	case "weekly":
		return saveData(t, weeklySales(rows))
	}
	words := strings.Fields(command)
	path, err := models.Sample(t.TempDir(), words[0], rows, words[1:]...)
	must(t, err)
	return path
}

func saveData(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "data.csv")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// neighbours makes three markets of the sample market. Each has its values from one more day ahead than the last.
func neighbours(t *testing.T, rows int) string {
	const day = 24
	countries := []string{"FR", "DE", "BE"}
	market, err := os.ReadFile(makeData(t, "market", rows+day*len(countries)))
	must(t, err)
	lines := strings.Split(string(market), "\n")[1:]
	var text strings.Builder
	text.WriteString("time")
	for _, country := range countries {
		fmt.Fprintf(&text, ",%s_Price_DA,%[1]s_Load_DA,%[1]s_Sol_DA,%[1]s_Won_DA", country)
	}
	for row := range rows {
		at, _, _ := strings.Cut(lines[row], ",")
		text.WriteString("\n" + at)
		for i := range countries {
			_, values, _ := strings.Cut(lines[row+day*i], ",")
			text.WriteString("," + values)
		}
	}
	return text.String()
}

// weeklySales makes the sales of four items from the first Monday of 2024 on.
func weeklySales(weeks int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString("date,item,sold,sold_out\n")
	for week := range weeks {
		monday := time.Date(2024, time.January, 1+7*week, 0, 0, 0, 0, time.UTC)
		for item, usual := range []int{2, 6, 20, 60} {
			fmt.Fprintf(&text, "%s,item%d,%d,%t\n", monday.Format(time.DateOnly), item, usual/2+random.IntN(usual+1), random.IntN(20) == 0)
		}
	}
	return text.String()
}
