package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

func TestSalesThatDoNotFitInMemoryAreRefusedWithTheFigure(t *testing.T) {
	enterExamples(t)
	// Few rows make many item-days, since a till has no row for what did not sell.
	sales := []byte("date,item,sold\n")
	for row := range 20_000 {
		day := row % 900
		sales = fmt.Appendf(sales, "%d-%02d-%02d,item%d,1\n", 2020+day/300, 1+day%300/25, 1+day%25, row)
	}
	const spec = `kind = "inventory"
inventory = { keys = ["item"], demand = "sold", shortage_cost = 2, holding_cost = 1, days_without_rows = "closed" }`
	if os.WriteFile("sales.csv", sales, 0o600) != nil || os.WriteFile("shop.toml", []byte(spec), 0o600) != nil {
		t.Fatal("the files cannot be written")
	}
	command := program(t, "1", "train", "shop.toml", "--data", "sales.csv", "-o", "shop.edgerule")
	capped := exec.Command("sh", append([]string{"-c", `ulimit -d 900000 && exec "$@"`, "sh", command.Path}, command.Args[1:]...)...)
	capped.Env = command.Env
	output, _ := capped.CombinedOutput()
	want := regexp.MustCompile(`900 days or rows of 20000 items need about 1\d{3} MB of memory, more than the \d+ MB that ulimit -d leaves`)
	if capped.ProcessState.ExitCode() != 1 || !want.Match(output) || strings.Contains(string(output), "goroutine") {
		t.Errorf("%v: %s", capped.ProcessState, output)
	}
}
