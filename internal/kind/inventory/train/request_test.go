package train_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	inventorytrain "github.com/edgerule/edgerule/internal/kind/inventory/train"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

const ovenSpec = wideSpec + "case_pack = 2\n[[resource]]\nname = \"oven\"\nlimit = 100\n"

type reply struct {
	Decision       map[string]float64
	Binding, Notes []string
	Error          string
}

// shopController is a controller on the evening before testDay, which has been sent the sales so far.
type shopController struct {
	*simulate.Rig
	requests int
}

func startController(t *testing.T, r trained, salesSoFar string) *shopController {
	evening := dayOf(testDay).Add(-5 * time.Hour)
	c := &shopController{Rig: simulate.NewRig(t, control.Options{Model: r.Model}, evening)}
	c.SendAll(remote.Messages(must(remote.Select(r.Model, must(inventorytrain.Kind{}.History(r.on(salesSoFar).job())), evening))...)...)
	return c
}

func (c *shopController) ask(context map[string]any) (answer reply) {
	c.requests++
	c.Send(message.Request, string(must(json.Marshal(map[string]any{"id": c.requests, "context": context}))))
	c.Decode(message.Decision, &answer)
	return answer
}

func TestControllerAndOrderListMatchTheBacktest(t *testing.T) {
	for _, method := range []string{"forecast", "alm-sgda"} {
		data := func(days int) string {
			return sheet("warmth,bread,cake", days, func(day int) string {
				warmth, bread, cake := bakery(day)
				return cells(warmth, bread+float64(day/7%9*3), cake)
			})
		}
		r := trainModel(t, strings.Replace(ovenSpec, "case_pack = 2", "", 1), data(allDays), "train.method="+method, "train.epochs=10")
		c := startController(t, r, data(testDay))
		for k, want := range r.decisions()[:10] {
			day := testDay + k
			row := strings.Split(strings.TrimSpace(strings.TrimPrefix(data(day+1), data(day))), ",")
			answer := c.ask(map[string]any{"warmth": row[1]}) // for tomorrow, since today's sales are in
			wantText(t, answer.Notes, "ordered for "+date(day))
			for name, got := range map[string][]float64{
				"the controller":        {answer.Decision["bread"], answer.Decision["cake"]},
				"decide --for":          r.orders(day, nil),
				"decide with a context": r.on(data(day)).orders(0, map[string]any{"warmth": row[1]}),
				"decide with a row":     r.on(data(day)+date(day)+","+row[1]+",,\n").orders(0, nil),
			} {
				if !slices.Equal(got, want) {
					t.Errorf("%s, day %d: %s orders %v, and the backtest %v", method, day, name, got, want)
				}
			}
			c.Wait(24 * time.Hour)
			for j, item := range []string{"bread", "cake"} {
				c.Send(message.Input+item, fmt.Sprintf(`[{"start": "%sT00:00:00+02:00", "value": %s}]`, date(day), row[2+j]))
				// The recorded sales came from a full shelf, and not from the controller's order.
				c.Send(message.Input+item+".ordered", fmt.Sprintf(`[{"start": "%sT00:00:00+02:00", "value": 150}]`, date(day)))
			}
		}
		c.Kill()
		if matched := simulate.Replay(t, c.Options.StateDir); matched != 10 {
			t.Errorf("%d of 10 decisions replay", matched)
		}
	}
}

func TestBadRequestsGetAFallbackOrAnError(t *testing.T) {
	data := func(days int) string {
		return sheet("warmth,bread,cake,sky", days, func(day int) string {
			warmth, bread, cake := bakery(day)
			return cells(warmth, bread, cake, map[bool]string{true: "rain", false: "sun"}[chance(day)])
		})
	}
	for _, strict := range []bool{false, true} {
		c := startController(t, trainModel(t, ovenSpec, data(allDays), "inventory.min_order=4", fmt.Sprint("context.strict=", strict)), data(testDay))
		for _, bad := range []struct {
			key   string
			value any
			want  string
			fails bool
		}{
			{"warmth", nil, "lacks warmth", strict},
			{"warmth", 1e9, "far outside", strict},
			{"sky", "hail", `"hail", which training has not seen`, strict},
			{"warmth", "mild", "warmth must be a number", true},
			{"date", "soon", "date must be a day", true},
			{"date", date(testDay + 30), "sales are missing for bread, cake", false},
			{"oven.limit", 7, "the min_order of bread, cake takes 8 of oven", true},
			{"ovn.limit", 50, `no "ovn"`, true},
		} {
			context := map[string]any{"date": date(testDay), "warmth": 15, "sky": "Sun"}
			context[bad.key] = bad.value
			answer := c.ask(context)
			wantText(t, answer, bad.want)
			if (answer.Error != "") != bad.fails || (answer.Decision == nil) != bad.fails {
				t.Errorf("%s = %v, strict %v: %+v", bad.key, bad.value, strict, answer)
			}
		}
	}
}

func TestOrderListNamesTheLimitsThatBind(t *testing.T) {
	r, saturday := trainModel(t, ovenSpec, wideBakery(allDays)), allDays+5
	list := must(r.orderList(saturday, map[string]any{"warmth": "20", "Oven.limit": "60", "cake.max_order": "3"}))
	wantText(t, list, "date,item,order,packs,expected_demand,expected_stock,binding\n", date(saturday)+",bread,58,29,7", ",0,oven\n", ",cake,2,1,", ",0,oven; max_order\n")
	wantText(t, r.told, "the sales end on "+date(allDays-1))
	if list := must(r.orderList(0, map[string]any{"warmth": "10"})); strings.Contains(list, "oven") {
		t.Errorf("nothing binds on a cool Monday:\n%s", list)
	}
	_, err := r.orderList(0, map[string]any{"warmht": "10"})
	wantText(t, err, "the nearest is warmth")
}

func TestOrderListSkipsAWeekdayWithoutTrade(t *testing.T) {
	r := trainModel(t, breadSpec, sheet("bread", allDays, func(day int) string {
		if day%7 == 6 {
			return ""
		}
		return cells(noisy(50, 2, day, 1))
	}))
	wantText(t, must(r.orderList(0, nil)), date(allDays)+",bread,5")
}

func TestAControllerTakesMonthlySales(t *testing.T) {
	data := "date,bread\n"
	for month := range 30 {
		data += cells(time.Date(2022, time.Month(1+month), 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), noisy(float64(100+5*month), 5, month, 1))
	}
	r := trainModel(t, breadSpec, data)
	c := startController(t, r, data)
	c.Kill()
	c.Start()
	wantNear(t, "the controller's order", c.ask(map[string]any{"date": "2024-07-01"}).Decision["bread"], r.orders(0, nil)[0], 1e-9)
}
