package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/edgerule/edgerule/internal/fleet"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/link/protocol"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/safetext"
)

// Row is one site of `edgerule fleet status`.
type Row struct {
	ID    string    `json:"id"`
	State string    `json:"state"`
	Time  time.Time `json:"time,omitzero"`
	// Model is the id of the model that the site runs. Trained is that of the manifest's model file, if it can be read.
	Model   string                 `json:"model"`
	Trained string                 `json:"trained"`
	OnTrial bool                   `json:"on_trial"`
	Update  *protocol.UpdateResult `json:"last_update,omitempty"`
	Alarms  map[string]string      `json:"alarms"`
}

// Survey returns each site's row, from the statuses that the broker holds.
func Survey(ctx context.Context, broker mqtt.Broker, sites []fleet.Site) ([]Row, error) {
	rows := make([]Row, len(sites))
	ids := make([]string, len(sites))
	for i, site := range sites {
		ids[i] = site.ID
	}
	watch, err := NewWatch(ctx, broker, ids)
	if err != nil {
		return nil, err
	}
	defer watch.Close()
	for i, site := range sites {
		status := watch.Of(site.ID)
		detail := status.Details.Update
		rows[i] = Row{ID: site.ID, State: status.State, Time: status.Time, Model: status.Model, OnTrial: detail.OnTrial, Update: detail.Last, Alarms: map[string]string{}}
		maps.Copy(rows[i].Alarms, status.Alarms)
		m, err := model.Load(site.Model)
		if err == nil {
			rows[i].Trained = m.ID()
		}
	}
	return rows, nil
}

// WriteTable writes a line for each site, and one that sums them up.
func WriteTable(w io.Writer, rows []Row) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "site\tstate\tmodel\ttrained\tlast update\talarms")
	var online, current, alarmed int
	for _, row := range rows {
		trained := cmp.Or(row.Trained, "no file")
		last := ""
		if row.Trained != "" && row.Trained == row.Model {
			trained = "the same"
			current++
		}
		if row.Update != nil {
			last = fmt.Sprint(row.Update.Outcome, " ", row.Update.Time.UTC().Format("2006-01-02 15:04Z"))
		}
		if row.OnTrial {
			last += ", on trial"
		}
		if row.State == Online {
			online++
		}
		alarmed += min(len(row.Alarms), 1)
		cells := []string{row.ID, row.State, row.Model, trained, last, strings.Join(slices.Sorted(maps.Keys(row.Alarms)), ", ")}
		for i, cell := range cells {
			cells[i] = cmp.Or(safetext.Line(fmt.Sprintf("%.200s", cell)), "-")
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
	fmt.Fprintf(out, "\n%d sites: %d online, %d on their trained model, %d with alarms\n", len(rows), online, current, alarmed)
	return out.Flush()
}
