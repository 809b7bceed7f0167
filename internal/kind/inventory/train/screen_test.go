package train_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestOneBadRowSpoilsNothing(t *testing.T) {
	day := func(day int) string {
		_, bread, cake := bakery(day)
		return cells("bread", bread) + cells("cake", cake)
	}
	clean := sheet("product,sold", allDays, day)
	want := must(trainModel(t, longSpec, clean).orderList(0, nil))
	for told, data := range map[string]string{
		"sales.csv:506: product is empty": clean + date(5) + ",,4\n",
		`"Total" is a sum`:                sheet("product,sold", allDays, func(d int) string { return day(d) + cells("Total", 99) }),
		"the date 2042-03-01 is far":      clean + "2042-03-01,bread,50\n",
		"the date 2004-03-01 is far":      clean + "2004-03-01,bread,50\n",
	} {
		r := trainModel(t, longSpec, data)
		wantText(t, r.told, told)
		if got := must(r.orderList(0, nil)); got != want {
			t.Errorf("%s: got %s, want %s", told, got, want)
		}
	}
}

func TestAnUnfinishedDayIsLeftOut(t *testing.T) {
	// The shop shuts at noon on Saturdays. Day 250 is one.
	hours := func(days, lastHour int) string {
		return sheet("time,product,sold", days, func(day int) (rows string) {
			for hour := 8; hour <= 18 && (day%7 != 5 || hour <= 12) && (day < days-1 || hour <= lastHour); hour++ {
				rows += fmt.Sprintf("%d:00,bread,%g\n", hour, noisy(5+float64(day/20%3), 1, day, hour))
			}
			return rows
		})
	}
	r := trainModel(t, longSpec, hours(249, 18), "inventory.receipts=true")
	want := must(r.orderList(250, nil))
	noon := r.on(hours(250, 12))
	if got := must(noon.orderList(0, nil)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	wantText(t, noon.told, "stop at 12:00")
	saturday := r.on(hours(251, 12))
	must(saturday.orderList(0, nil))
	if strings.Contains(saturday.told.String(), "unfinished") {
		t.Errorf("a whole Saturday is left out: %s", saturday.told)
	}
}

func TestDaysWithoutRowsAreZerosOnlyForASlowSeller(t *testing.T) {
	sold := func(day int) float64 {
		if day == 0 || day == allDays-1 || chance(day) {
			return float64(2 + day%3)
		}
		return 0
	}
	sparse := func(scale float64, skips func(day int) bool) string {
		return sheet("bread", allDays, func(day int) string {
			if skips(day) {
				return ""
			}
			return cells(scale + sold(day))
		})
	}
	even := "inventory.shortage_cost=1"
	want := trainModel(t, breadSpec, sparse(0, func(int) bool { return false }), even).orders(0, nil)
	slow := sparse(0, func(day int) bool { return sold(day) == 0 })
	if got := trainModel(t, breadSpec, slow, even).orders(0, nil); !slices.Equal(got, want) {
		t.Errorf("without its zeros the file orders %v, and with them %v", got, want)
	}
	wantNear(t, "the order if the shop was shut", trainModel(t, breadSpec, slow, even, "inventory.days_without_rows=closed").orders(0, nil)[0], 3, 1)
	busy := sparse(50, func(day int) bool { return day%5 == 2 })
	wantNear(t, "a busy shop's order", trainModel(t, breadSpec, busy, "inventory.holding_cost=30").orders(0, nil)[0], 50, 1)
}

func TestContextIsAcceptedWhicheverCandidateWon(t *testing.T) {
	r := trainModel(t, breadSpec, sheet("rain,bread", allDays, func(day int) string { return cells(noisy(5, 2, day, 0), noisy(50, 3, day, 1)) }))
	wantNear(t, "the order", r.orders(0, map[string]any{"Rain": "1"})[0], 52, 2)
	_, err := r.orderList(0, map[string]any{"snow": "1"})
	wantText(t, err, "no such field")
}

func TestItemsThatBeginAfterTheTrainingRowsAreOrdered(t *testing.T) {
	late := func(day int, row, none string) string {
		if day < testDay {
			return none
		}
		return row
	}
	for spec, data := range map[string]string{
		wideSpec:                               sheet("bread,cake", allDays, func(day int) string { return fmt.Sprint(40+day%7, ",", late(day, "5", "")) }),
		longSpec + `items = ["bread", "cake"]`: sheet("product,sold", allDays, func(day int) string { return cells("bread", 40+day%7) + late(day, "cake,5", "") }),
	} {
		if orders := trainModel(t, spec, data).orders(0, nil); len(orders) != 2 || math.Abs(orders[1]-5) > 1 {
			t.Errorf("got %v", orders)
		}
	}
}
