package train_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/edgerule/edgerule/internal/kind/inventory"
)

func TestSlowWeeklySellersFollowAClearChange(t *testing.T) {
	const weeks, items = 60, 20
	// Each change is about five standard errors. Only the first half of the items changes.
	for _, change := range []struct{ rate, factor float64 }{{8, 2}, {25, 0.5}, {3, 0}} {
		data := func(factor float64) string {
			demand := distuv.Poisson{Lambda: change.rate, Src: rand.NewPCG(1, 1)}
			return sheet("product,sold", 7*weeks, func(day int) (rows string) {
				for j := 0; j < items && day%7 == 0; j++ {
					sold := demand.Rand()
					if day/7 >= weeks-5 && j < items/2 {
						sold = change.rate * factor
					}
					rows += cells(fmt.Sprintf("item%02d", j), sold)
				}
				return rows
			})
		}
		r := trainModel(t, longSpec, data(1))
		before := r.orders(0, nil)
		for j, after := range r.on(data(change.factor)).orders(0, nil) {
			want := before[j]
			if j < items/2 {
				want *= change.factor
			}
			wantNear(t, fmt.Sprintf("item %d at %g a week, times %g", j, change.rate, change.factor), after, want, 0.15*want)
		}
	}
}

func TestAGoodSpellOfAWeeklySellerThatHasThemIsNoNewLevel(t *testing.T) {
	const weeks = 80
	data := func(spells bool) string {
		return sheet("bread", 7*weeks, func(day int) string {
			week := day / 7
			if day%7 > 0 {
				return ""
			}
			if week >= weeks-5 || spells && week%20 >= 15 {
				return cells(noisy(20, 3, day, 1))
			}
			return cells(noisy(9, 3, day, 1))
		})
	}
	r := trainModel(t, breadSpec, sheet("bread", testDay, func(day int) string {
		if day%7 > 0 {
			return ""
		}
		return cells(noisy(9, 3, day, 1))
	}))
	steady := r.on(data(false)).orders(0, nil)[0]
	fitful := r.on(data(true)).orders(0, nil)[0]
	if steady < 20 || fitful > 0.9*steady {
		t.Errorf("the order is %.1f after a first good spell, and %.1f after a fourth", steady, fitful)
	}
}

func TestAYoungLevelCountsInPart(t *testing.T) {
	r := trainModel(t, longSpec, changedBakery(allDays, unchanged))
	usual := r.orders(0, nil)[0]
	for _, change := range []struct{ factor, least, most float64 }{{1.8, 1.1, 1.65}, {10, 5, 10}} {
		order := r.on(changedBakery(allDays, func(age int, sold float64) float64 {
			if age < 14 {
				return change.factor * sold
			}
			return sold
		})).orders(0, nil)[0]
		if order < change.least*usual || order > change.most*usual {
			t.Errorf("two weeks of %g times the sales give %.2f times the order", change.factor, order/usual)
		}
	}
}

func TestTheSeasonOfTheWeatherIsNotCountedTwice(t *testing.T) {
	const days = 820
	warmthOf := func(day int) float64 { return noisy(12-10*math.Cos(2*math.Pi*float64(day)/365), 3, day, 0) }
	data := sheet("product,warmth,rain,sold", days, func(day int) (rows string) {
		for j, item := range []string{"salad", "soup"} {
			mean := 100 * math.Exp(0.03*float64(1-2*j)*(warmthOf(day)-12))
			rows += cells(item, warmthOf(day), noisy(5, 1, day, 7), noisy(mean, 3, day, 1+j))
		}
		return rows
	})
	r := trainModel(t, strings.Replace(longSpec, "2024-07-29", "2025-12-01", 1), data, "train.epochs=20")
	seasons := r.Parts().Recipe.(*inventory.Forecast).FieldSeasons
	if len(seasons) != 1 {
		t.Fatalf("want a season for the warmth and none for the rain, got %v", seasons)
	}
	// Knowing the true mean costs 7.6 a day, and a rule that reads the warmth as it is about 20.
	wantNear(t, "the cost", r.score().MeanCost, 7.6, 6)
}
