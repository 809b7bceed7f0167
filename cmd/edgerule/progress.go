package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const progressSteps = 1000

// progress is a bar on a terminal, and a writer whose lines appear above it.
type progress struct {
	mutex sync.Mutex
	out   io.Writer
	bar   *progressbar.ProgressBar
	done  float64
}

func newProgress(out io.Writer) *progress {
	file, isFile := out.(*os.File)
	return &progress{out: out, bar: progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetVisibility(isFile && term.IsTerminal(int(file.Fd()))),
		progressbar.OptionSetDescription("training"),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

// The bar's errors are those of the terminal, and must not stop training.

func (p *progress) advance(share float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done += share
	_ = p.bar.Set(min(int(p.done*progressSteps), progressSteps-1))
}

func (p *progress) Write(line []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_ = p.bar.Clear()
	return p.out.Write(line)
}

func (p *progress) finish() { _ = p.bar.Clear() }
