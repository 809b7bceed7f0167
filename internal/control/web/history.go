package web

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/runtime/message"
)

const (
	historyMaxAge = 30 * time.Second
	// The page shows pastTime of what happened, and series up to aheadTime.
	pastTime  = 24 * time.Hour
	aheadTime = 48 * time.Hour
	// The page joins decisions that repeat, so it is given more than it shows.
	shownDecisions = 96
	// The latest decisions are looked for in at most recentBytes of the log.
	recentBytes = 1 << 20
)

// historyReply is a battery's past and its plans.
type historyReply struct {
	Plans map[string]json.RawMessage `json:"plans"`
	Slots []*slot                    `json:"slots"`
	// Powers holds the site's power series and their forecasts in W, as means of the slots that start at PowersFrom.
	Powers     map[string][]*float64 `json:"powers"`
	PowersFrom time.Time             `json:"powers_from"`
	Savings    book                  `json:"savings"`
	Decisions  []decision            `json:"decisions"`
}

// decision is the part of a logged command that the page shows.
type decision struct {
	Time time.Time `json:"time"`
	Mode string    `json:"mode,omitempty"`
	command
	Assets map[string]command `json:"assets,omitempty"`
}

type command struct {
	Sort   string  `json:"sort"`
	PowerW float64 `json:"power_w"`
	Source string  `json:"source"`
	Reason string  `json:"reason"`
}

func decisionOf(r protocol.Record) decision {
	shown := decision{Time: r.Time, Mode: r.Mode, command: command{message.BatteryAsset, r.PowerW, r.Source, r.Reason}, Assets: map[string]command{}}
	for name, asset := range r.Assets {
		shown.Assets[name] = command{asset.Sort, asset.PowerW, asset.Source, asset.Reason}
	}
	return shown
}

func (p *Page) serveHistory(w http.ResponseWriter, _ *http.Request) {
	at, err := p.snapshot()
	if err != nil {
		writeJSON(w, nil, err)
		return
	}
	if at.nameplate() == nil {
		http.Error(w, "this model decides on request, and has no plan", http.StatusNotFound)
		return
	}
	text, err := p.histories.get(at.revision, historyMaxAge, func() ([]byte, error) { return p.history(at) })
	writeJSON(w, text, err)
}

func (p *Page) history(at snapshot) (text []byte, err error) {
	p.mutex.Lock()
	reply := historyReply{Plans: maps.Clone(p.plans), Decisions: []decision{}}
	p.mutex.Unlock()
	reply.PowersFrom = series.SlotStart(at.now.Add(-pastTime).In(at.zone()), at.problem().Step())
	reply.Powers, err = p.powers(at, reply.PowersFrom)
	if err != nil {
		return nil, err
	}
	err = p.log.Back(recentBytes, func(r protocol.Record) bool {
		if r.Command != nil {
			reply.Decisions = append(reply.Decisions, decisionOf(r))
		}
		return len(reply.Decisions) < shownDecisions
	})
	if err != nil {
		return nil, err
	}
	err = p.ledger.update(context.Background(), p.log, at, func(l *ledger) error {
		reply.Slots = slices.DeleteFunc(append([]*slot{}, l.Open...), func(s *slot) bool { return s.Start.Before(reply.PowersFrom) || s.Start.After(at.now) })
		reply.Savings = l.totals(at.nameplate().Currency, at.zone())
		text, err = json.Marshal(reply)
		return err
	})
	return text, err
}

func (p *Page) powers(at snapshot, from time.Time) (map[string][]*float64, error) {
	step := at.problem().Step()
	to := at.now.Add(aheadTime)
	powers := map[string][]*float64{}
	for name, watts := range at.nameplate().Watts {
		points, err := p.log.Points(name, from.Unix(), to.Unix())
		if err != nil {
			return nil, err
		}
		values := series.New(points)
		for start := from; start.Before(to); start = start.Add(step) {
			mean := meanOf(values, start, start.Add(step))
			if mean != nil {
				*mean *= watts
			}
			powers[name] = append(powers[name], mean)
		}
	}
	return powers, nil
}
