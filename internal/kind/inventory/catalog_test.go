package inventory

import (
	"fmt"
	"slices"
	"testing"
)

const chain = `
item = [
  {name = "*:bread", use = {oven = 2}, min_order = 3, case_pack = 2},
  {name = "*:cake", use = {oven = 5}, shortage_cost = 7, carries_over = true, labels = {kept = "cold"}},
  {name = "A:*", labels = {route = "north"}},
  {name = "b:*", labels = {route = "south"}},
  {name = "b:cake", shortage_cost = 8, max_order = 9},
]
resource = [
  {name = "oven", limit = 100},
  {name = "van", per = "route", limit = 30, limits = {south = 40}},
  {name = "fridge", where = {kept = "cold"}, per = "shop", limit = 10, includes_stock = true},
]
[inventory]
keys = ["shop", "product"]
demand = "sold"
closed = "closed"
items = ["a:bread", "a:cake", "a:tea", "b:bread", "b:cake"]
shortage_cost = 2
holding_cost = 1
lead_days = 1
`

func TestEntriesAndGroupsResolve(t *testing.T) {
	c := must(parseCatalog(chain))
	const want = "[{oven 100 [0 1 3 4] [2 5 2 5] false} {van:north 30 [0 1 2] [1 1 1] false} {van:south 40 [3 4] [1 1] false} {fridge:a 10 [1] [1] true} {fridge:b 10 [4] [1] true}]"
	if got := fmt.Sprint(c.Limits); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if bread, tea, cake := c.Items[0], c.Items[2], c.Items[4]; bread.Min != 4 || tea.Shortage != 2 || c.Items[1].Shortage != 7 || cake.Shortage != 8 || cake.Max != 9 {
		t.Errorf("%+v", c.Items)
	}
}

func TestBadSpecsAreRefusedByName(t *testing.T) {
	const costs = "\ninventory = {shortage_cost = 2, holding_cost = 1}"
	for text, want := range map[string]string{
		`item = [{name = "a", min_order = 8}, {name = "b"}, {name = "c", min_order = 3}]
		resource = [{name = "van", limit = 10}]`: "the min_order of a, c takes 11 of van, whose limit is 10",
		`item = [{name = "a", min_order = 7, case_pack = 6}]
		resource = [{name = "van", limit = 10}]`: "the min_order of a takes 12 of van",
		`item = [{name = "a"}]
		resource = [{name = "van", limit = 10, per = "route"}]`: `"a" has no such key or label`,
		`item = [{name = "a"}]
		resource = [{name = "van", limit = 10, where = {kept = "cold"}}]`: "applies to no item",
		`item = [{name = "a"}]
		resource = [{name = "van", limit = nan}]`: "resource.1.limit",
		`item = [{name = "a", min_order = 5, max_order = 4}]`:                "min_order of 5 is above its max_order of 4",
		`item = [{name = "a", min_order = 1, max_order = 5, case_pack = 6}]`: "no multiple of its case_pack of 6",
		`item = [{name = "a", holding_cost = -3}]`:                           "must be convex",
		`item = [{name = "a", shortage_cost = -3}]`:                          "must be convex",
		`item = [{name = "a", use = {oven = 1}}]`:                            `names "oven", and no [[resource]]`,
		``: "inventory.items",
	} {
		_, err := parseCatalog(text + costs)
		wantText(t, err, want)
	}
}

func readLive(changes map[string]any) (*OrderBounds, []string, error) {
	c := must(parseCatalog(chain))
	context := map[string]any{"a:cake.on_hand": 2.0, "a:cake.on_order": 3.0, "b:cake.on_hand": 0.0, "b:cake.on_order": 0.0}
	for key, value := range changes {
		context[key] = value
	}
	bounds := c.NewBounds()
	notes, err := NewLive(c).Read(bounds, context, nil)
	c.CountStock(bounds, nil)
	return bounds, notes, err
}

func TestRequestsNarrowTheRoom(t *testing.T) {
	bounds, notes, err := readLive(map[string]any{"oven.limit": 50.0, "a:bread.max_order": "7", "b:*.closed": true})
	if err != nil || notes != nil || bounds.Stock[1] != 5 || bounds.Max[0] != 6 || bounds.Max[3]+bounds.Min[3]+bounds.Max[4] != 0 ||
		!slices.Equal(bounds.Capacity, []float64{50, 30, 40, 5, 10}) {
		t.Errorf("%+v, %q, %v", bounds, notes, err)
	}
}

func TestBadRequestsGetAFallbackOrAnError(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		want  string
		fails bool
	}{
		{"oven.limit", 500.0, "oven.limit is 500, above the spec's: used 100", false},
		{"a:cake.on_hand", -2.0, "is -2: used 0", false},
		{"a:cake.arriving", 5.0, "needs the day of the delivery", true},
		{"a:cake.arriving@1 May", 5.0, "needs the day of the delivery", true},
		{"a:cake.on_hand@2024-05-01", 5.0, "cannot have a date", true},
		{"a:cake.on_order", nil, "lacks a:cake.on_order: used 0", false},
		{"a:cake.on_hand", nil, "lacks a:cake.on_hand", false},
		{"a:cake.on_hand", "some", "must be a number", true},
		{"a:pie.on_hand", 1.0, `has no "a:pie"`, true},
		{"oven.limit", 10.0, "the min_order of a:bread, b:bread takes 16 of oven", true},
		{"oven.limit", -1.0, "must be from 0", true},
		{"a:bread.max_order", 3.0, "allows 2, and its min_order is 4", true},
	} {
		_, notes, err := readLive(map[string]any{c.key: c.value})
		wantText(t, fmt.Sprint(notes, err), c.want)
		if c.fails != (err != nil) {
			t.Errorf("%s = %v: the error is %v", c.key, c.value, err)
		}
	}
}
