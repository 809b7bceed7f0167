package train_test

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	inventorysample "github.com/edgerule/edgerule/internal/kind/inventory/sample"
)

func example(t *testing.T, name string) string {
	t.Helper()
	return string(must(os.ReadFile("../../../../examples/" + name)))
}

// slowCake sells on some days only, the first among them.
func slowCake(day int) float64 {
	if day == 0 || chance(day) {
		return float64(2 + day%3)
	}
	return 0
}

func tillTotals(day int) string {
	_, bread, _ := bakery(day)
	rows := cells("north", 101, "bread", "baked", bread, 1.5, 1.5*bread) + cells("south", 101, "bread", "baked", bread+9, 1.5, 1.5*(bread+9))
	if cake := slowCake(day); cake > 0 {
		rows += cells("north", 102, "cake", "sweet", cake, 4, 4*cake)
	}
	return rows
}

// receipts splits a day into single sales, some of them alike, and a return.
func receipts(day int) (rows string) {
	_, bread, _ := bakery(day)
	for k, sold := range []float64{-1, 1, 1, bread - 1} {
		rows += cells(fmt.Sprint("R", 9*day+k), []string{"ann", "bob"}[k/3], "bread", sold)
	}
	return rows + strings.Repeat(cells(fmt.Sprint("R", 9*day), "ann", "cake", 1), int(slowCake(day)))
}

func TestWideAndLongFilesGiveTheSameOrders(t *testing.T) {
	long := func(header string, rows func(day int, warmth, bread float64) string) string {
		return sheet(header, allDays, func(day int) string { warmth, bread, _ := bakery(day); return rows(day, warmth, bread) })
	}
	wide := long("warmth,bread,cake", func(day int, warmth, bread float64) string { return cells(warmth, bread, slowCake(day)) })
	tidy := long("warmth,product,sold", func(day int, warmth, bread float64) string {
		return cells(warmth, "bread", bread) + cells(warmth, "cake", slowCake(day))
	})
	till := long("warmth,product,price,sold", func(day int, warmth, bread float64) string {
		if slowCake(day) == 0 && day != 100 { // a sale that was taken back leaves a 0
			return cells(warmth, "bread", 2, bread)
		}
		return cells(warmth, "Cake", 5, slowCake(day)) + cells(warmth, "bread", 2, bread)
	})
	lines := slices.Collect(strings.Lines(tidy))
	slices.Reverse(lines[1:])
	want := trainModel(t, wideSpec, wide).decisions()
	for name, data := range map[string]string{"tidy": tidy, "newest first": strings.Join(lines, ""), "no rows for 0": till, "rows twice": tidy + lines[9]} {
		tolerance := 0.0
		if data == till {
			tolerance = 0.01 // the warmth is scaled on fewer rows
		}
		if got := trainModel(t, longSpec, data).decisions(); !floats.EqualApprox(slices.Concat(got...), slices.Concat(want...), tolerance) {
			t.Errorf("%s: got %v, want %v", name, got[:2], want[:2])
		}
	}
	want = trainModel(t, wideSpec, wide, "context.columns=[]").decisions()
	if got := trainModel(t, longSpec, sheet("receipt,cashier,product,sold", allDays, receipts), "inventory.receipts=true").decisions(); !reflect.DeepEqual(got, want) {
		t.Errorf("receipts: got %v, want %v", got[:2], want[:2])
	}
}

func TestContextAndStockMayHaveFilesOfTheirOwn(t *testing.T) {
	weather := nextFile + sheet("warmth", allDays+1, func(day int) string { warmth, _, _ := bakery(day); return cells(warmth) })
	wide := sheet("bread,cake", allDays, func(day int) string { _, bread, cake := bakery(day); return cells(bread, cake) })
	long := sheet("product,sold", allDays, func(day int) string {
		_, bread, cake := bakery(day)
		return cells("bread", bread) + cells("cake", cake)
	})
	one := trainModel(t, wideSpec, wideBakery(allDays+1), "inventory.carries_over=true")
	want := one.orders(allDays, map[string]any{"bread.on_hand": "7", "cake.on_hand": "2"})
	for spec, data := range map[string]string{
		wideSpec: wide + weather + nextFile + "date,bread.on_hand,cake.on_hand\n" + date(allDays-1) + ",7,2\n",
		longSpec: long + weather + nextFile + "date,product,on_hand\n" + date(allDays-1) + ",Bread,7\n" + date(allDays-1) + ",cake,2\n",
	} {
		if r := trainModel(t, spec, data, "inventory.carries_over=true"); !slices.Equal(r.orders(0, nil), want) || r.told.String() != one.told.String() {
			t.Errorf("got %v, want %v: %s", r.orders(0, nil), want, r.told)
		}
	}

	warmth := func(day, shop int) float64 { return noisy(15, 5, day, shop) }
	shops := sheet("shop,product,sold", allDays, func(day int) string {
		return cells("a", "ice", noisy(4*warmth(day, 0)+20, 2, day, 2)) + cells("b", "ice", noisy(4*warmth(day, 1)+20, 2, day, 3))
	}) + nextFile + sheet("shop,warmth", allDays, func(day int) string { return cells("a", warmth(day, 0)) + cells("B", warmth(day, 1)) })
	if s := trainModel(t, specHead+"keys = [\"shop\", \"product\"]\ndemand = \"sold\"", shops).score(); s.MeanCost > s.Baselines[0].MeanCost/4 {
		t.Errorf("each shop's weather is not read: %+v", s)
	}
}

func TestChainKeepsEachGroupsLimitInWholePacks(t *testing.T) {
	products := save(t, "products.csv", "Product;Shortage cost;Case pack;Oven;Notes\nbread01;2,5;6;1;1\nroll01;4;10;0,5;2\npastry01;;1;;3\n")
	shops := save(t, "shops.csv", "shop,route\nshop01,north\nshop02,south\nSHOP03,north\n")
	var data strings.Builder
	if err := inventorysample.WriteChain(&data, 3, 3, allDays, 1); err != nil {
		t.Fatal(err)
	}
	r := trainModel(t, specHead+fmt.Sprintf(`keys = ["shop", "product"]
demand = "sold"
sold_out = "sold_out"
tables = [%q, %q]
[[resource]]
name = "oven"
limit = 170
[[resource]]
name = "van"
per = "route"
limit = 230
limits = { south = 100 }`, products, shops), data.String())
	wantText(t, r.told, `the column "Notes" is not used`)
	for _, o := range r.decisions() { // bread, pastry and rolls of each shop
		oven, vans := 0.0, [2]float64{}
		for j, order := range o {
			oven, vans[j/3%2] = oven+order*[]float64{1, 0, 0.5}[j%3], vans[j/3%2]+order
			wantNear(t, "a broken pack", math.Mod(order, []float64{6, 1, 10}[j%3]), 0, 0)
		}
		if oven > 170 || vans[0] > 230 || vans[1] > 100 {
			t.Errorf("%v takes %g of the oven and %v of the vans", o, oven, vans)
		}
	}
	s := r.score()
	if lastWeek := s.Baselines[1]; s.MeanCost >= lastWeek.MeanCost || len(s.Resources) != 3 {
		t.Errorf("%+v", s)
	}
	for _, use := range s.Resources {
		if use.BindingPercent == 0 {
			t.Errorf("%s never binds, so it is not tested", use.Name)
		}
	}
	var page strings.Builder
	if err := r.evaluate().WriteReport(&page); err != nil {
		t.Fatal(err)
	}
	wantText(t, page.String(), "Fill rate", "Waste", "van:south", "shop03:roll01")
}

func TestSpellingsOfANameAreOneItemOrDrawAWarning(t *testing.T) {
	r := trainModel(t, longSpec, sheet("product,sold", allDays, func(day int) string {
		return cells([]string{"Café", "CAFE\u0301", "Ｃafé"}[day%3], noisy(9, 2, day, 1))
	})+date(5)+",Caffé,3\n")
	wantText(t, r.told, "Caffé sold on only a day or two")
	if len(r.orders(0, nil)) != 2 {
		t.Error(must(r.orderList(0, nil)))
	}
}

func TestNamesStayText(t *testing.T) {
	r := trainModel(t, longSpec, sheet("product,sold", allDays, func(day int) string { return cells("=1+<b>", noisy(9, 2, day, 1)) }))
	var page strings.Builder
	if err := r.evaluate().WriteReport(&page); err != nil || strings.Contains(page.String(), "+<b>") || strings.Contains(must(r.orderList(0, nil)), ",=1") {
		t.Errorf("the item's name is markup or a formula; %v", err)
	}
}

func TestBadFilesAreRefusedByName(t *testing.T) {
	good, tidy := wideBakery(allDays), sheet("product,sold", allDays, func(day int) string { return cells("bread", 5+day%4) })
	withTable := func(text string) string { return longSpec + fmt.Sprintf("tables = [%q]\n", save(t, "items.csv", text)) }
	for _, c := range []struct{ spec, data, want string }{
		{wideSpec, strings.Replace(good, "cake", "coke", 1), `"cake"`},
		{wideSpec, good + "2024-12-01,5,some,3\n", "sales.csv:254"},
		{wideSpec, good + "2024-09-09,5,1e13,3\n", "sales.csv:254: the sales of bread are 1e+13"},
		{wideSpec, good + "2024-01-02,5,1,3\n", "inventory.receipts = true"},
		{wideSpec, wideBakery(5), "at least 10"},
		{wideSpec + `sold_out = "gone"`, good, `names "gone", which the data lacks`},
		{wideSpec + "min_order = 30\n[[resource]]\nname = \"van\"\nlimit = 50", good, "the min_order of bread, cake takes 60 of van"},
		{longSpec + "receipts = true", tidy + nextFile + "date,product,sold\n2024-02-01,bread,4\n", "would count twice"},
		{longSpec, strings.Replace(tidy, "bread", "", 200), "sales.csv:2: product is empty, as in most rows"},
		{withTable("product,holding_cost\nbread,-1\n"), tidy, "items.csv:2: holding_cost must not be negative"},
		{withTable("product,case_pack\nbread,1\nBread,2\n"), tidy, `items.csv:3: "Bread" has a row already`},
		{withTable("sku,case_pack\nbread,1\n"), tidy, "needs the column product"},
	} {
		_, err := tryTrain(t, c.spec, c.data)
		wantText(t, err, c.want)
	}
}

func TestFlawsInTheSalesAreReportedAndSurvived(t *testing.T) {
	clean := trainModel(t, wideSpec, wideBakery(allDays)).score().MeanCost
	r := trainModel(t, wideSpec, sheet("warmth,bread,cake", allDays, func(day int) string {
		warmth, _, cake := bakery(day)
		switch {
		case day == 50:
			return cells(warmth, 99999, cake)
		case day == 60:
			return cells(warmth, -4, cake)
		case day/10 == 9:
			return ""
		case day%40 == 1:
			return cells("", "", cake)
		}
		return cells(bakery(day))
	}))
	wantText(t, r.told, "bread (99999) have a spike", "below 0", "no sales for 2024-03-31", "figures are missing", "lacks warmth")
	wantNear(t, "the cost", r.score().MeanCost, clean, 0.15*clean)
	slip := r.on(wideBakery(allDays) + date(allDays) + ",15,99999,40\n")
	wantNear(t, "the order after a slip", slip.orders(0, nil)[0], 42, 4)
	wantText(t, trainModel(t, specHead+"keys = [\"shop\", \"product\"]\ndemand = \"sold\"", sheet("shop,id,product,group,sold,price,takings", allDays, tillTotals)).told, `"takings" gives away the demand`)
}
