package train_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
)

func TestTheOrderCountsOnTheStockThatWillBeLeft(t *testing.T) {
	r := trainModel(t, breadSpec, steadyBread(2), "inventory.carries_over=true", "inventory.lead_days=3")
	order := func(onHand float64, arrivals ...int) float64 {
		context := map[string]any{"bread.on_hand": onHand}
		for _, day := range arrivals {
			context["bread.arriving@"+date(allDays+day)] = 120.0
		}
		return r.orders(0, context)[0]
	}
	wantNear(t, "what is short before the delivery is lost", order(1), 51, 2)
	wantNear(t, "an early delivery is sold by then", order(1, 0), 51, 2)
	wantNear(t, "a late one is left", order(1, 2), 0, 0)
	wantNear(t, "one in between", order(1, 1), 31, 3)
	rows := "date,bread.on_hand,bread.arriving\n" + date(allDays-1) + ",1,\n" + date(allDays+1) + ",,120\n"
	wantNear(t, "the same from a file", r.on(steadyBread(2)+nextFile+rows).orders(0, nil)[0], order(1, 1), 0)
}

func TestAnOrderSeesTheContextOfEveryDayThatItCovers(t *testing.T) {
	data := sheet("promotion,bread", allDays, func(day int) string {
		if chance(day) {
			return cells(1, noisy(90, 2, day, 1))
		}
		return cells(0, noisy(50, 2, day, 1))
	})
	r := trainModel(t, breadSpec, data, "inventory.review_days=4")
	plain := r.orders(0, map[string]any{"promotion": "0"})[0]
	wantNear(t, "a promotion on Thursday", r.orders(0, map[string]any{"promotion": "0", "promotion@" + date(allDays+3): "1"})[0], plain+40, 5)
	rows := fmt.Sprintf("%s,0,\n%s,1,\n", date(allDays), date(allDays+3))
	wantNear(t, "the same from a file", r.on(data+rows).orders(0, nil)[0], plain+40, 5)
}

func TestRowsOfAWeekOrAMonth(t *testing.T) {
	for unit, dayOfRow := range map[string]func(row int) time.Time{
		"week":  func(row int) time.Time { return dayOf(7*(row-30) + 2) },
		"month": func(row int) time.Time { return time.Date(2020, time.Month(1+row), 1, 0, 0, 0, 0, time.UTC) },
	} {
		data := "date,bread\n"
		for row := range 70 {
			data += cells(dayOfRow(row).Format(time.DateOnly), noisy(100, 10, row, 1))
		}
		r := trainModel(t, breadSpec, data)
		wantText(t, must(r.orderList(0, nil)), dayOfRow(70).Format(time.DateOnly))
		wantNear(t, "the order for a "+unit, r.orders(0, nil)[0], 107, 7)
		wantText(t, r.evaluate().Costs.Unit, "per "+unit)
	}
}

const supplierSpec = wideSpec + `carries_over = true
case_pack = 1
unit_cost = 2
[[item]]
name = "bread"
supplier = "Mill"
holding_cost = 0.1
[[supplier]]
name = "mill"
lead_days = 2
delivery_days = ["mon", "Friday"]
`

func TestSuppliersDeliverOnTheirOwnDays(t *testing.T) {
	data := sheet("bread,cake", allDays, func(day int) string { return cells(noisy(50, 2, day, 1), noisy(20, 2, day, 2)) })
	r := trainModel(t, supplierSpec, data)
	for day, orders := range r.decisions() {
		want := map[int]float64{0: 200, 4: 150}[day%7]
		if day > 0 {
			wantNear(t, "bread on "+date(testDay+day), orders[0], want, want/8)
		}
	}
	if s := r.score(); s.FillRatePercent < 97 {
		t.Errorf("%.1f %% of the demand is met", s.FillRatePercent)
	}
	// An order on Wednesday brings bread on Friday, and cake on the same day.
	empty := map[string]any{"bread.on_hand": 100.0, "cake.on_hand": 1.0, "bread.on_order": 0.0}
	list := must(csv.NewReader(strings.NewReader(must(r.orderList(allDays+2, empty)))).ReadAll())
	wantText(t, list, "[date item order packs expected_demand expected_stock supplier binding] ["+date(allDays+2)+" cake ", "["+date(allDays+4)+" bread 15")
	wantText(t, must(r.orderList(allDays+3, empty)), "mill,delivery_days")

	// One missing count is estimated, so that the order replaces what sells.
	wantNear(t, "cake without a count", r.orders(allDays+2, map[string]any{"bread.on_hand": 100.0})[0], 20, 2)
	wantText(t, r.told, "lacks cake.on_hand")
}

func TestAnOrderIsWorthTheSuppliersMinimumOrNothing(t *testing.T) {
	data := sheet("bread,cake", allDays, func(day int) string { return cells(noisy(50, 2, day, 1), noisy(20, 2, day, 2)) })
	r := trainModel(t, supplierSpec+"min_order_value = 600\n", data)
	deliveries := 0
	for day, orders := range r.decisions() {
		if orders[0] > 0 {
			deliveries++
		}
		if orders[0] > 0 && orders[0] < 300 {
			t.Errorf("the order for %s is worth %g", date(testDay+day), 2*orders[0])
		}
	}
	if deliveries < 5 || deliveries > 9 {
		t.Errorf("six weeks of 350 take %d deliveries of 300", deliveries)
	}
}

func TestAShelfLifeBeatsPerishingOvernight(t *testing.T) {
	costs := []string{"inventory.holding_cost=0.01", "inventory.waste_cost=1"}
	nightly := trainModel(t, breadSpec, steadyBread(15)).score().MeanCost
	oneDay := trainModel(t, breadSpec, steadyBread(15), append(costs, "inventory.shelf_life_days=1")...).score().MeanCost
	wantNear(t, "a shelf life of one day", oneDay, nightly, 0.1*nightly)

	r := trainModel(t, breadSpec, steadyBread(15), append(costs, "inventory.shelf_life_days=2")...)
	var old, cost float64
	for day, order := range r.decisions() {
		demand := noisy(50, 15, testDay+day, 1)
		wasted := max(0, old-demand)
		unmet := max(0, demand-old)
		old = max(0, order[0]-unmet)
		cost += (wasted + 3*max(0, unmet-order[0]) + 0.01*old) / (allDays - testDay)
	}
	wantNear(t, "the cost with the oldest sold first", r.score().MeanCost, cost, 1e-6)
	if cost > nightly/3 {
		t.Errorf("two days of shelf life cost %.1f, and one %.1f", cost, nightly)
	}
}

func TestAServiceLevelTakesThePlaceOfAShortageCost(t *testing.T) {
	spec := strings.Replace(breadSpec, "shortage_cost = 3", "service_level_percent = 90\ncarries_over = true\nlead_days = 1", 1)
	s := trainModel(t, spec, sheet("bread", 600, func(day int) string { return cells(math.Abs(noisy(50, 10, day, 1))) })).score()
	wantNear(t, "the share of days in stock", s.InStockPercent, 90, 4)
}
