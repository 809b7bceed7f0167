//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// TestFleetTrainingGrowsInProportion trains 10 and 100 batteries, each on 90 days of a market of its own, with every candidate.
func TestFleetTrainingGrowsInProportion(t *testing.T) {
	const mostRatio = 15
	folder := t.TempDir()
	specPath, _ := filepath.Abs("../examples/market-battery.toml")
	call := func(args ...string) (output []byte, wall, cpu time.Duration) {
		command, start := exec.Command("../bin/edgerule", args...), time.Now()
		output, err := command.Output()
		if err != nil {
			t.Fatalf("%v: %v", args, err)
		}
		return output, time.Since(start), command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	write := func(name string, content []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	var ids []string
	for site := range 100 {
		market, _, _ := call("sample", "market", "--rows", fmt.Sprint(90*24), "--seed", fmt.Sprint(site))
		write(fmt.Sprint(site, ".csv"), market)
		ids = append(ids, fmt.Sprint(site))
	}
	train := func(sites int, want string) (wall, cpu time.Duration) {
		manifest := fmt.Appendf(nil, "[[site]]\nid = [%s]\nspec = %q\ndata = '{id}.csv'\nmodel = 'of%d/{id}.edgerule'\n", strings.Join(ids[:sites], ","), specPath, sites)
		output, wall, cpu := call("fleet", "train", write("fleet.toml", manifest))
		want = fmt.Sprint(sites, " ", want)
		if !strings.Contains(string(output), want) {
			t.Fatalf("want %s: %s", want, output)
		}
		fmt.Printf("%-16s %7.2f s, %7.2f s of CPU on %d cores\n", want, wall.Seconds(), cpu.Seconds(), runtime.GOMAXPROCS(0))
		return wall, cpu
	}
	tenWall, tenCPU := train(10, "trained")
	wall, cpu := train(100, "trained")
	train(100, "up to date")
	ratio := wall.Seconds() / tenWall.Seconds()
	fmt.Printf("100 sites take %.1f times as long as 10, and %.1f times the CPU\n", ratio, cpu.Seconds()/tenCPU.Seconds())
	if ratio > mostRatio {
		t.Errorf("that is more than %d times", mostRatio)
	}
}
