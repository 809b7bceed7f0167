package train_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/runtime/message"
)

// changedBakery is wideBakery in a long file, with bread's sales changed by a function of their age in days.
// A negative result leaves the row out.
func changedBakery(days int, change func(age int, sold float64) float64) string {
	return sheet("product,sold", days, func(day int) string {
		_, bread, cake := bakery(day)
		bread = change(days-1-day, bread)
		if bread < 0 {
			return cells("cake", cake) + cells("gum", 0)
		}
		return cells("bread", bread) + cells("cake", cake) + cells("gum", 0)
	})
}

func unchanged(_ int, sold float64) float64 { return sold }

func TestOrdersFollowFiveWeeksOfSales(t *testing.T) {
	for _, method := range []string{"forecast", "alm-sgda", "task"} {
		for _, trainedDays := range []int{15, testDay} {
			r := trainModel(t, longSpec, changedBakery(trainedDays, unchanged), "train.method="+method, "train.epochs=3")
			before := r.on(changedBakery(allDays, unchanged)).orders(0, nil)[0]
			for _, factor := range []float64{2, 0.5, 0, -1} {
				after := r.on(changedBakery(allDays, func(age int, sold float64) float64 {
					if age < 35 {
						return factor * sold
					}
					return sold
				})).orders(0, nil)[0]
				want := max(0, factor) * before
				wantNear(t, fmt.Sprintf("%s from %d days, sales times %g", method, trainedDays, factor), after, want, 0.15*want)
			}
		}
	}
}

func TestOddDaysDoNotSteerTheOrder(t *testing.T) {
	r := trainModel(t, longSpec, changedBakery(allDays, unchanged))
	usual := r.orders(0, nil)[0]
	for name, change := range map[string]func(age int, sold float64) float64{
		"a catering day": func(age int, sold float64) float64 { return sold + 500*float64(1-min(age, 1)) },
		"a return after two months": func(age int, sold float64) float64 {
			if age >= 2 && age < 60 {
				return -1
			}
			return sold
		},
	} {
		wantNear(t, name, r.on(changedBakery(allDays, change)).orders(0, nil)[0], usual, 0.2*usual)
	}
}

func TestWhatIsOrderedOfAnItemWithoutRowsIsScored(t *testing.T) {
	r := trainModel(t, longSpec, changedBakery(allDays, func(age int, sold float64) float64 {
		if age < allDays-testDay {
			return -1
		}
		return sold
	}))
	ordered := 0.0
	for day, orders := range r.decisions() {
		ordered += orders[0]
		if day > 7 && orders[0] > 0 {
			t.Errorf("%g are ordered %d days after the last sale", orders[0], day)
		}
	}
	wantNear(t, "the cost of the waste", r.score().Items["bread"].MeanCost*(allDays-testDay), ordered, 1e-6)
}

func TestNewItemsAreOrderedWithoutRetraining(t *testing.T) {
	data := changedBakery(allDays, unchanged)
	r := trainModel(t, longSpec+"[[item]]\nname = \"bun\"\nlike = \"bread\"\n", data)
	for day := allDays - 3; day < allDays; day++ {
		data += fmt.Sprintf("%s,pie,%g\n", date(day), noisy(200, 5, day, 3))
	}
	orders := r.on(data).orders(0, map[string]any{"tart.expected_rate": "20"})
	if len(orders) != 6 {
		t.Fatalf("want bread, cake, gum, bun, pie and tart, got %v", orders)
	}
	wantNear(t, "a bun like bread", orders[3], orders[0], 0.1*orders[0])
	wantNear(t, "pie after three days", orders[4], 215, 40)
	wantNear(t, "tart at its expected rate", orders[5], 23, 5)
}

func TestASellOutDoesNotLowerTheOrder(t *testing.T) {
	data := func(stocked float64, column string, flag any) string {
		return sheet("bread,"+column, allDays, func(day int) string {
			if day < allDays-14 {
				return cells(noisy(50, 8, day, 1), "")
			}
			return cells(min(stocked+float64(day%5), noisy(50, 8, day, 1)), flag)
		})
	}
	r := trainModel(t, breadSpec, data(999, "gone", 0), "inventory.sold_out=gone")
	usual := r.orders(0, nil)[0]
	for name, sales := range map[string]string{
		"a flag on the same sales": data(999, "gone", 1), "a flag on less": data(20, "gone", 1), "a flag on nothing": data(-4, "gone", 1),
	} {
		order := r.on(sales).orders(0, nil)[0]
		if order < 0.97*usual {
			t.Errorf("%s: the order falls from %.1f to %.1f", name, usual, order)
		}
	}
	kept := trainModel(t, breadSpec, data(999, "bread.on_hand", 9), "inventory.carries_over=true")
	wantNear(t, "a count of 0", kept.on(data(20, "bread.on_hand", 0)).orders(0, nil)[0], kept.orders(0, nil)[0]+9, 4)
}

func TestAStandingOrderThatSellsOutIsNoticed(t *testing.T) {
	r := trainModel(t, breadSpec, sheet("bread", allDays, func(day int) string { return cells(min(80, noisy(90, 15, day, 1))) }))
	order := r.orders(0, nil)[0]
	if order < 88 || r.score().SoldOut < 20 {
		t.Errorf("the order is %.1f, and %d sales count as sold out", order, r.score().SoldOut)
	}
}

func TestTheControllerTakesItsOwnSoldOrdersForSellOuts(t *testing.T) {
	demand := func(day int) float64 { return noisy(50, 12, day, 1) }
	data := func(days int) string { return sheet("bread", days, func(day int) string { return cells(demand(day)) }) }
	r := trainModel(t, breadSpec, data(allDays), "inventory.shortage_cost=0.5", "inventory.case_pack=1")
	c := startController(t, r, data(testDay))
	cost := 0.0
	for day := testDay; day < allDays; day++ {
		order := c.ask(map[string]any{"date": date(day)}).Decision["bread"]
		cost += max(0.5*(demand(day)-order), order-demand(day))
		c.Wait(24 * time.Hour)
		c.Send(message.Input+"bread", fmt.Sprintf(`[{"start": "%sT00:00:00+02:00", "value": %g}]`, date(day), math.Min(order, demand(day))))
	}
	s := r.score()
	wantNear(t, "the controller's cost", cost/(allDays-testDay), *s.FieldCost, 1e-9)
	wantNear(t, "the cost on its own sales", *s.FieldCost, s.MeanCost, 0.05*s.MeanCost)
}

func TestAControllerTriesADeadItemAgain(t *testing.T) {
	r := trainModel(t, longSpec, changedBakery(allDays, func(age int, sold float64) float64 {
		if age >= 35 && age < 50 {
			return 0
		}
		return sold
	}))
	var table strings.Builder
	if err := r.evaluate().WriteTable(&table); err != nil {
		t.Fatal(err)
	}
	wantText(t, &table, "cost on its own sales")
	// Never to order bread again would cost 145 a day.
	s := r.score()
	wantNear(t, "the cost on its own sales", *s.FieldCost, s.MeanCost, 15)
}

func TestNothingIsOrderedForAHolidayThatWasAlwaysShut(t *testing.T) {
	const goodFriday, nextGoodFriday, nextEasterMonday = 88, 473, 476
	data := sheet("bread", nextGoodFriday, func(day int) string {
		if day == goodFriday {
			return "0"
		}
		return cells(noisy(50, 2, day, 1))
	})
	r := trainModel(t, breadSpec, data, "inventory.holidays=DE")
	wantNear(t, "Good Friday", r.orders(nextGoodFriday, nil)[0], 0, 0)
	wantText(t, r.told, "nothing sold on the holiday of 2025-04-18")
	wantNear(t, "Easter Monday", r.orders(nextEasterMonday, nil)[0], 50, 12)
}
