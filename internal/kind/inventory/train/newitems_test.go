package train_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/kind/inventory"
	"github.com/edgerule/edgerule/internal/rule/problem"
	"github.com/edgerule/edgerule/internal/testkit/simulate"
	"github.com/edgerule/edgerule/runtime/message"
)

// withNewItems adds the last three days of each item's sales to the bakery's before testDay.
func withNewItems(items ...string) string {
	data := changedBakery(testDay, unchanged)
	for k, item := range items {
		for day := testDay - 3; day < testDay; day++ {
			data += fmt.Sprintf("%s,%s,%g\n", date(day), item, noisy(200, 5, day, 3+k))
		}
	}
	return data
}

func (c *shopController) orderedItems() []string {
	return slices.Sorted(maps.Keys(c.ask(nil).Decision))
}

func (c *shopController) lastRefusal() string {
	problems := c.Status().Problems
	if len(problems) == 0 {
		return ""
	}
	return problems[len(problems)-1].Cause
}

func TestAControllerOrdersNewItemsAsDecideDoes(t *testing.T) {
	r := trainModel(t, longSpec+"[[resource]]\nname = \"oven\"\nlimit = 450\n", changedBakery(testDay, unchanged))
	data := withNewItems("pie 1/2", "apple")
	context := map[string]any{"tart.expected_rate": "20"}
	want := r.on(data).orders(0, context)
	c := startController(t, r, data)
	for _, moment := range []string{"at first", "after a power cut"} {
		answer := c.ask(context)
		var got []float64
		for _, item := range []string{"bread", "cake", "gum", "apple", "pie 1/2", "tart"} {
			got = append(got, answer.Decision[item])
		}
		if !slices.Equal(got, want) || got[3] < 100 || got[5] < 10 {
			t.Errorf("%s the controller orders %v, and decide %v", moment, answer.Decision, want)
		}
		wantText(t, answer.Notes, "apple, pie 1/2, tart: new since training")
		table := r.Parts().Problem.(problem.Explainer).Explain(problem.Logged{Decision: answer.Decision})
		wantText(t, table.Rows, "pie 1/2")
		c.Kill()
		c.Start()
	}
	c.Send(message.Input+"bun", "30")
	wantNear(t, "a bun after its first day", c.ask(nil).Decision["bun"], 30, 10)
	c.Kill()
	wantNear(t, "the decisions that replay", float64(simulate.Replay(t, c.Options.StateDir)), 3, 0)
}

func TestNewItemsOutlastAChangeOfModel(t *testing.T) {
	data := withNewItems("pie")
	first := trainModel(t, longSpec, changedBakery(testDay, unchanged))
	c := startController(t, first, data)
	for _, step := range []struct {
		name   string
		model  trained
		orders bool
	}{
		{"a model that lacks it too", trainModel(t, longSpec, changedBakery(testDay-1, unchanged)), true},
		{"a model that knows it", trainModel(t, longSpec, data), true},
		{"a closed list", trainModel(t, longSpec+"items = [\"bread\", \"cake\"]\n", data), false},
		{"the first model again", first, true},
	} {
		if err := c.SetModel(step.model.Model); err != nil {
			t.Fatal(err)
		}
		answer := c.ask(nil)
		if answer.Error != "" || answer.Decision["pie"] > 150 != step.orders {
			t.Errorf("%s: %+v", step.name, answer)
		}
	}
}

func TestAControllerRefusesWhatIsNoNewItem(t *testing.T) {
	data := sheet("product,warmth,sold", testDay, func(day int) string {
		warmth, bread, cake := bakery(day)
		return cells("bread", warmth, bread) + cells("cake", warmth, cake)
	})
	c := startController(t, trainModel(t, longSpec, data), data)
	for _, bad := range []struct{ name, payload, cause string }{
		{"Bread", "3", "the nearest is bread"},
		{"bread.on_hand", "3", "no such series"},
		{"warmth", "3", "no such series"},
		{"pie", "many", "no such series"},
		{"pie", "[]", "no such series"},
		{"*", "3", `must be like "bread"`},
		{"pie\x1b", "3", "not plain text"},
		{strings.Repeat("x", inventory.MaxNewNameBytes+1), "3", "limit of 200 bytes"},
	} {
		c.Send(message.Input+bad.name, bad.payload)
		wantText(t, c.lastRefusal(), bad.cause)
	}
	wantText(t, c.ask(map[string]any{"tart.like": "torte"}).Error, "not among the items")
	wantText(t, c.orderedItems(), "[bread cake]")

	closed := startController(t, trainModel(t, longSpec+"items = [\"bread\"]\n", data), data)
	closed.Send(message.Input+"pie", "3")
	wantText(t, closed.orderedItems(), "[bread]")
}

func TestItemsThatStoppedMakeRoomForNewOnes(t *testing.T) {
	data := changedBakery(testDay, unchanged)
	c := startController(t, trainModel(t, longSpec, data), data)
	context := map[string]any{}
	for k := range control.MaxNewItems {
		context[fmt.Sprint("pie", k, ".expected_rate")] = 5
	}
	wantNear(t, "the items", float64(len(c.ask(context).Decision)), 3+control.MaxNewItems, 0)
	c.Send(message.Input+"tart", "3")
	wantText(t, c.lastRefusal(), `"tart" is past the limit of 500`)

	c.Wait(200 * 24 * time.Hour)
	c.Send(message.Input+"pie7", "3")
	c.Send(message.Input+"tart", "3")
	wantText(t, c.orderedItems(), "[bread cake gum pie7 tart]")
}

func TestANewItemWithoutCostsKeepsNoOtherOut(t *testing.T) {
	spec := strings.Replace(longSpec, "shortage_cost = 3\n", "", 1)
	for _, item := range []string{"bread", "cake", "gum", "pie"} {
		spec += fmt.Sprintf("[[item]]\nname = %q\nshortage_cost = 3\n", item)
	}
	data := withNewItems("apple", "pie")
	r := trainModel(t, spec, changedBakery(testDay, unchanged)).on(data)
	wantNear(t, "the items in the order list", float64(len(r.orders(0, nil))), 4, 0)
	wantText(t, r.told, `"apple" cannot be ordered`, "shortage_cost")
	wantText(t, startController(t, r, data).orderedItems(), "[bread cake gum pie]")
}
