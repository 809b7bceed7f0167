package train_test

import (
	"fmt"
	"math"
	"testing"
)

func steadyBread(deviation float64) string {
	return sheet("bread", allDays, func(day int) string { return cells(noisy(50, deviation, day, 1)) })
}

func TestOrdersReachTheCriticalFractile(t *testing.T) {
	const upperQuartile = 0.674
	for shortage, want := range map[float64]float64{3: 50 + 10*upperQuartile, 1: 50, 1.0 / 3: 50 - 10*upperQuartile} {
		r := trainModel(t, breadSpec, steadyBread(10), fmt.Sprint("inventory.shortage_cost=", shortage))
		wantNear(t, fmt.Sprint("a shortage cost of ", shortage), r.orders(0, nil)[0], want, 2.5)
	}
}

func TestLeftoversPerishOrCarryOver(t *testing.T) {
	for _, carries := range []bool{false, true} {
		r := trainModel(t, breadSpec, steadyBread(10), fmt.Sprint("inventory.carries_over=", carries))
		var shelf, cost, ordered, left float64
		for k, order := range r.decisions() {
			demand := noisy(50, 10, testDay+k, 1)
			cost += 3*max(0, demand-shelf-order[0]) + max(0, shelf+order[0]-demand)
			shelf, ordered = max(0, shelf+order[0]-demand), ordered+order[0]
			if !carries {
				shelf, left = 0, left+shelf
			}
		}
		s := r.score()
		wantNear(t, "the mean cost", s.MeanCost, cost/(allDays-testDay), 1e-6)
		wantNear(t, "the waste", s.WastePercent, 100*left/ordered, 1e-6)
	}
}

func TestOrdersCoverLeadTimeAndReviewPeriod(t *testing.T) {
	set := []string{"inventory.lead_days=4", "inventory.review_days=3"}
	fresh := trainModel(t, breadSpec, steadyBread(2), set...)
	wantNear(t, "three days of fresh bread", fresh.orders(0, nil)[0], 152, 4)
	wantText(t, must(fresh.orderList(0, nil)), date(allDays+4))

	kept := trainModel(t, breadSpec, steadyBread(2), append(set, "inventory.carries_over=true")...)
	order := func(onHand, onOrder float64) float64 {
		return kept.orders(0, map[string]any{"bread.on_hand": onHand, "bread.on_order": onOrder})[0]
	}
	wantNear(t, "seven days less the stock", order(60, 150), 350-210, 7)
	wantNear(t, "30 more on hand", order(90, 150), order(60, 150)-30, 1e-6)
	wantNear(t, "30 more on order", order(60, 180), order(60, 150)-30, 1e-6)
	wantNear(t, "a full shelf", order(500, 0), 0, 0)
	_, err := kept.orderList(0, nil)
	wantText(t, err, "lacks bread.on_hand")

	// A delivery of 150 leaves 100 and 50 for a night each.
	if s, deliveries := kept.score(), kept.decisions(); len(deliveries) != (allDays-testDay)/3 || s.FillRatePercent < 97 || math.Abs(s.MeanCost-55) > 8 {
		t.Errorf("%d deliveries: %+v", len(deliveries), s.Rate)
	}
}

func TestStockComesFromTheSalesFile(t *testing.T) {
	data := sheet("bread,bread.on_hand", allDays, func(day int) string { return cells(noisy(50, 2, day, 1), day%20) })
	r := trainModel(t, breadSpec, data, "inventory.carries_over=true")
	wantNear(t, "the order after last night's count", r.orders(0, nil)[0], r.orders(0, map[string]any{"bread.on_hand": "1"})[0]+1-(allDays-1)%20, 1e-6)
}

func TestSoldOutDaysAreALowerBound(t *testing.T) {
	data := sheet("bread,gone", allDays, func(day int) string {
		demand, stocked := noisy(50, 10, day, 1), noisy(50, 6, day, 2)
		return cells(min(demand, stocked), demand >= stocked)
	})
	flagged := trainModel(t, breadSpec, data, "inventory.sold_out=gone")
	blind := trainModel(t, breadSpec, data, "context.columns=[]")
	wantNear(t, "the order for the true demand", flagged.orders(0, nil)[0], 56.7, 2.5)
	wantNear(t, "the order for the sales", blind.orders(0, nil)[0], 50, 2.5)
	flagged.score()
	wantText(t, flagged.told, "are from days that sold out")
}

func TestItemThatNoLongerSellsIsNotOrdered(t *testing.T) {
	data := sheet("bread,cake", allDays, func(day int) string {
		return cells(noisy(50, 5, day, 1), noisy(30, 5, day, 2)*float64(1-min(1, day/120)))
	})
	for _, method := range []string{"forecast", "alm-sgda", "task"} {
		r := trainModel(t, wideSpec, data, "train.method="+method)
		if orders := r.orders(0, nil); orders[0] < 45 || orders[1] != 0 {
			t.Errorf("%s: %v", method, orders)
		}
		wantText(t, r.told, "stopped or not begun for cake")
	}
}

func TestClosedDaysGetNoOrder(t *testing.T) {
	data := sheet("closed,bread", allDays, func(day int) string {
		if day%10 == 0 {
			return cells("yes", 0)
		}
		return cells("no", noisy(50, 2, day, 1))
	})
	for k, order := range trainModel(t, breadSpec, data, "inventory.closed=closed", "inventory.min_order=5").decisions() {
		if k%10 == 0 {
			wantNear(t, "a closed day", order[0], 0, 0)
		} else {
			wantNear(t, "an open day", order[0], 51, 4)
		}
	}
}
