package compat

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/history"
	"github.com/edgerule/edgerule/internal/control/update"
	"github.com/edgerule/edgerule/internal/data/historyfile"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/internal/train"
	"github.com/edgerule/edgerule/runtime/message"
)

// eachCase runs test on the cases of every set that have a file.
func eachCase(t *testing.T, file string, test func(t *testing.T, dir string, m *model.Model)) {
	paths, _ := filepath.Glob(filepath.Join("testdata", "*", "*", file))
	if len(paths) == 0 {
		t.Fatalf("no case has a %s", file)
	}
	for _, path := range paths {
		dir := filepath.Dir(path)
		t.Run(strings.TrimPrefix(filepath.ToSlash(dir), "testdata/"), func(t *testing.T) {
			m, err := model.Load(filepath.Join(dir, modelFile))
			must(t, err)
			test(t, dir, m)
		})
	}
}

func wantExchanges(t *testing.T, options control.Options, exchanges []exchange) {
	r := simulate.NewRig(t, options, exchanges[0].At)
	for _, e := range exchanges {
		wantSame(t, e.At.Format(time.RFC3339), e.play(t, r), e.Published)
	}
}

func unpackState(t *testing.T, dir string) string {
	archive, err := zip.OpenReader(filepath.Join(dir, stateFile))
	must(t, err)
	defer archive.Close()
	state := t.TempDir()
	must(t, os.CopyFS(state, archive))
	return state
}

func TestEachKindHasAModel(t *testing.T) {
	seen := map[string]bool{}
	eachCase(t, exchangesFile, func(_ *testing.T, _ string, m *model.Model) { seen[m.Parts().Problem.Shared().Kind] = true })
	for _, kind := range train.KindNames() {
		if !seen[kind] {
			t.Errorf("no set has a model of the kind %s", kind)
		}
	}
}

func TestModelsDecideAsTheyDid(t *testing.T) {
	eachCase(t, exchangesFile, func(t *testing.T, dir string, m *model.Model) {
		wantExchanges(t, control.Options{Model: m}, readJSON[[]exchange](t, filepath.Join(dir, exchangesFile)))
	})
}

func TestLogsReadAndReplayAsTheyDid(t *testing.T) {
	eachCase(t, logFile, func(t *testing.T, dir string, _ *model.Model) {
		state, recorded := unpackState(t, dir), readJSON[[]any](t, filepath.Join(dir, logFile))
		wantSame(t, "the log", simulate.Log(t, state), recorded)
		if matched := simulate.Replay(t, state); matched != len(recorded) {
			t.Errorf("%d of %d decisions replay", matched, len(recorded))
		}
	})
}

func TestControllersGoOnFromTheirState(t *testing.T) {
	eachCase(t, resumedFile, func(t *testing.T, dir string, m *model.Model) {
		state := unpackState(t, dir)
		exchanges := readJSON[[]exchange](t, filepath.Join(dir, resumedFile))
		repeatContexts(t, exchanges, simulate.Log(t, state))
		if filepath.ToSlash(dir) == "testdata/v1/home" {
			// The first release planned for fixed loads wherever there was a peak price. That fault
			// shows from the second exchange on, of which only the carried-over savings can be compared.
			exchanges = exchanges[:2]
			delete(exchanges[1].Published, message.Setpoint)
			delete(exchanges[1].Published, message.Plan)
		}
		wantExchanges(t, control.Options{Model: m, StateDir: state}, exchanges)
	})
}

// repeatContexts gives each request whose id is in the log its logged context, since only that gets the logged answer.
func repeatContexts(t *testing.T, exchanges []exchange, log []protocol.Record) {
	for _, e := range exchanges {
		for i, m := range e.Sent {
			if m.Topic != message.Request {
				continue
			}
			var request struct{ ID json.RawMessage }
			must(t, json.Unmarshal([]byte(m.Payload), &request))
			for _, record := range log {
				if bytes.Equal(record.RequestID, request.ID) {
					e.Sent[i].Payload = string(encode(t, map[string]any{"id": request.ID, "context": record.Context}))
				}
			}
		}
	}
}

func TestSettingsOutliveTheDatabaseThatTheyCameIn(t *testing.T) {
	eachCase(t, resumedFile, func(t *testing.T, dir string, m *model.Model) {
		state := unpackState(t, dir)
		log := simulate.Log(t, state)
		last := log[len(log)-1]
		if last.Command == nil {
			t.Skip("a model that decides on request has no settings")
		}
		r := simulate.NewRig(t, control.Options{Model: m, StateDir: state}, last.Time.Add(time.Minute))
		r.Kill()
		must(t, os.Remove(filepath.Join(state, "log.db")))
		r.Start()
		wantSame(t, "the reserve", r.Status().Inputs.MinSocPercent, *last.Inputs.MinSocPercent)
	})
}

func TestPulledFilesHoldWhatTheirLogsDo(t *testing.T) {
	eachCase(t, pulledFile, func(t *testing.T, dir string, _ *model.Model) {
		text, err := os.ReadFile(filepath.Join(dir, pulledFile))
		must(t, err)
		file, err := historyfile.Read(pulledFile, bufio.NewReader(bytes.NewReader(text)))
		must(t, err)
		log, err := history.Export(unpackState(t, dir))
		must(t, err)
		contents := func(h *historyfile.History) any {
			points := map[string]any{}
			for name, s := range h.Series {
				points[name] = s.Points()
			}
			return map[string]any{"series": points, "units": h.Units, "requests": h.Requests}
		}
		if len(file.Series) == 0 || !bytes.Equal(encode(t, contents(file)), encode(t, contents(log))) {
			t.Errorf("the file has %s, which differ from the log's %s", file.Summary(), log.Summary())
		}
	})
}

func TestSignedFilesOpenAndStayInstalled(t *testing.T) {
	eachCase(t, signedFile, func(t *testing.T, dir string, configured *model.Model) {
		keys, err := signed.ReadKeys(filepath.Join(dir, keyFile))
		must(t, err)
		file, err := os.ReadFile(filepath.Join(dir, signedFile))
		must(t, err)
		header, err := keys.Verify(file)
		must(t, err)
		next, err := header.Open(file)
		must(t, err)
		wantSame(t, "the order's sites", header.Sites, []string{siteID})

		r := simulate.NewRig(t, control.Options{Model: configured, StateDir: unpackState(t, dir)}, header.SignedAt.Add(time.Hour))
		_, err = update.New(r.Controller, update.Options{ID: siteID, StateDir: r.Options.StateDir, Keys: keys})
		must(t, err)
		if running := r.Model().ID(); running != next.ID() || running == configured.ID() {
			t.Errorf("model %s runs, want the update %s", running, next.ID())
		}
	})
}
