package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/support/cli"
)

const snapshotMaxAge = 500 * time.Millisecond

var errNoAnswer = errors.New("the controller does not answer")

// snapshot is the controller at one moment.
type snapshot struct {
	now   time.Time
	model *model.Model
	// revision changes with each decision and plan.
	revision string
	// live is the reply of /api/live.
	live []byte
}

type liveReply struct {
	Name     string             `json:"name"`
	Version  string             `json:"version"`
	Zone     string             `json:"zone"`
	Revision string             `json:"revision"`
	Model    modelSummary       `json:"model"`
	Battery  *problem.Nameplate `json:"battery,omitempty"`
	Status   protocol.Status    `json:"status"`
}

type modelSummary struct {
	Method    string    `json:"method,omitempty"`
	Candidate string    `json:"candidate,omitempty"`
	From      time.Time `json:"from,omitzero"`
	To        time.Time `json:"to,omitzero"`
	Bytes     int       `json:"bytes"`
	StepS     float64   `json:"step_s"`
}

func (p *Page) serveLive(w http.ResponseWriter, _ *http.Request) {
	s, err := p.snapshot()
	writeJSON(w, s.live, err)
}

func (p *Page) snapshot() (snapshot, error) {
	return p.snapshots.get("", snapshotMaxAge, func() (s snapshot, err error) {
		ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
		defer cancel()
		// The status points into the controller, so it is encoded on that goroutine.
		if p.controller.Do(ctx, func() { s, err = p.takeSnapshot() }) != nil {
			return snapshot{}, errNoAnswer
		}
		return s, err
	})
}

func (p *Page) takeSnapshot() (s snapshot, err error) {
	status := p.controller.Status()
	s.now = status.Time
	s.model = p.controller.Model()
	p.mutex.Lock()
	s.revision = fmt.Sprintf("%s-%d-%d", status.Model, status.Counts.Decisions, p.plansPublished)
	p.mutex.Unlock()

	parts := s.model.Parts()
	trained := parts.Provenance
	s.live, err = json.Marshal(liveReply{
		Name: p.options.Name, Version: cli.Version(), Zone: s.zone().String(), Revision: s.revision, Battery: s.nameplate(), Status: status,
		Model: modelSummary{
			Method: trained.Method, Candidate: trained.Candidate, From: trained.From, To: trained.To,
			Bytes: len(s.model.Bytes()), StepS: parts.Problem.Step().Seconds(),
		},
	})
	return s, err
}

func (s snapshot) problem() problem.Problem { return s.model.Parts().Problem }

func (s snapshot) zone() *time.Location { return s.problem().Shared().Zone() }

// nameplate returns nil for a model that decides on request.
func (s snapshot) nameplate() *problem.Nameplate {
	storage, ok := s.problem().(problem.Storage)
	if !ok {
		return nil
	}
	return new(storage.Nameplate())
}
