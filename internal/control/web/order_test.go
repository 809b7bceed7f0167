package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/testkit/models"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

const shopSpec = `kind = "inventory"
[data]
timezone = "UTC"
[inventory]
keys = ["product"]
demand = "sold"
shortage_cost = 2
holding_cost = 1
case_pack = 2
[[item]]
name = "=1+1"
max_order = 4
[[item]]
name = "Brötchen, groß"
max_order = 6
carries_over = true
`

func TestAnOrderHasItsReasonsAndIsSafeInASpreadsheet(t *testing.T) {
	var sales strings.Builder
	sales.WriteString("date,product,sold\n")
	for day := range 30 {
		date := firstDay.AddDate(0, 0, day-30).Format(time.DateOnly)
		fmt.Fprintf(&sales, "%s,=1+1,%d\n%[1]s,\"Brötchen, groß\",%[2]d\n", date, 20+day%5)
	}
	m, history, err := models.Train(t.Context(), writeFile(t, shopSpec), writeFile(t, sales.String()))
	must(t, err)
	rig := simulate.NewRig(t, control.Options{Model: m}, firstDay)
	for _, source := range m.Parts().Problem.Sources() {
		rig.SendAll(remote.Messages(remote.Part{Name: source.Name, Points: history.Series(source.Name).Points()})...)
	}
	s := serve(t, rig, Config{})
	s.expect(http.StatusNotFound, "GET", "api/order.csv", "")
	s.expect(http.StatusNotFound, "GET", "api/history", "")

	must(t, rig.Do(t.Context(), func() {
		rig.Send(message.Request, `{"id": "a", "context": {"date": "2026-01-30", "Brötchen, groß.on_hand": 1}}`)
	}))
	s.snapshots.expire()
	var order orderReply
	s.get("api/order", &order)
	if len(order.Answers) != 1 || order.Answers[0].Total != 10 {
		t.Fatalf("got %+v", order)
	}
	demand := func(row int) float64 { return order.Table.Rows[row][4].(float64) }
	want := fmt.Sprintf("\ufeffdate,product,order,packs,expected_demand,on_hand,supplier,binding\n"+
		"2026-01-30,'=1+1,4,2,%v,,,max_order\n2026-01-30,\"Brötchen, groß\",6,3,%v,1,,max_order\n", demand(0), demand(1))
	got := s.expect(http.StatusOK, "GET", "api/order.csv", "")
	if got != want || demand(0) < 18 || demand(0) > 26 {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
