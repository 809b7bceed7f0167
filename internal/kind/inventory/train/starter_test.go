package train_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/edgerule/edgerule/internal/data/spec"
	inventorytrain "github.com/edgerule/edgerule/internal/kind/inventory/train"
	"github.com/edgerule/edgerule/internal/train"
)

// start runs init, and returns the spec followed by all that the user is told.
func start(t *testing.T, data string, columns ...string) (text, told string, err error) {
	var log strings.Builder
	warn := func(format string, args ...any) { fmt.Fprintf(&log, format+"\n", args...) }
	outset := train.InitOptions{Columns: columns, Data: spec.Data{Timezone: "Europe/Berlin"}, Warn: warn, Log: &log}
	text, err = train.FirstSpec("inventory", inventorytrain.Kind{}, saveFiles(t, data), outset)
	return text, log.String(), err
}

func TestInitWritesASpecThatTrains(t *testing.T) {
	totals := sheet("Shop,Article no,Article,Group,Qty,Price,Takings", 90, tillTotals)
	single := sheet("Receipt,Cashier,Item,Qty", 90, receipts)
	for _, c := range []struct {
		data          string
		columns, want []string
	}{
		{wideBakery(90), []string{"bread", "Cake"}, []string{`items = ["bread", "cake"]`, "\ncase_pack = 1"}},
		{totals, nil, []string{`keys = ["Shop", "Article"]`, `demand = "Qty"`, `ignore = ["Takings"]`}},
		{totals, []string{"6", "Article no"}, []string{`keys = ["Article no", "Shop"]`, `demand = "Qty"`}},
		{single, nil, []string{`keys = ["Item"]`, "receipts = true"}},
	} {
		text, _, err := start(t, c.data, c.columns...)
		wantText(t, must(text, err), c.want...)
		if s := trainModel(t, text, c.data, "train.epochs=1", "data.test_from="+date(72)).score(); s.MeanCost >= s.Baselines[0].MeanCost {
			t.Errorf("%v: %+v", c.columns, s)
		}
	}
}

// till has six coffees and three loaves a day, a row for each. Row gives the cells after the date and the time.
func till(header string, row func(receipt int, item string, price float64) string) string {
	return sheet("time,"+header, 40, func(day int) (rows string) {
		for k := range 9 {
			item, price := "Coffee", 3.0
			if k%3 == 2 {
				item, price = "Loaf", 5
			}
			rows += fmt.Sprintf("%02d:%02d,%s\n", 8+k, day, row(5000+9*day+k, item, price))
		}
		return rows
	})
}

func TestInitCountsUnitsAndNothingElse(t *testing.T) {
	status := func(receipt int) string { return []string{"paid", "pending"}[receipt%2] }
	for header, row := range map[string]func(int, string, float64) string{
		"Transaction,Item": func(r int, item string, _ float64) string { return fmt.Sprint(r, ",", item) },
		"X,Y":              func(r int, item string, _ float64) string { return fmt.Sprint(r, ",", item) },
		"how,money,coffee_name": func(r int, item string, price float64) string {
			return fmt.Sprint(status(r), ",", price, ",", item)
		},
		"Lineitem status,Billing City,Lineitem name,Lineitem quantity,Lineitem price,Lineitem sku": func(r int, item string, price float64) string {
			return fmt.Sprintf("%s,town%d,%s,1,%g,", status(r), r%3, item, price)
		},
		"product_id,product_category,product_detail,transaction_qty,unit_price": func(_ int, item string, price float64) string {
			return fmt.Sprintf("%g,food,%s,1,%g", 10*price, item, price)
		},
	} {
		_, told, err := start(t, till(header, row))
		wantText(t, must(told, err), "2 items", "Coffee: 6 a day", "Loaf: 3 a day")
	}
}

func TestInitTakesTheTimeThatEveryRowHas(t *testing.T) {
	data := "Name,Paid at,Created at,Lineitem quantity,Lineitem name\n"
	for day := range 30 {
		data += fmt.Sprintf("#%d,%s 09:00,%s 10:%02d,1,Cap\n#%[1]d,,%[3]s 10:%02[4]d,2,Mug\n", day, date(day+2), date(day), day)
	}
	text, told, err := start(t, data)
	wantText(t, must(text, err), `time = "Created at"`)
	wantText(t, told, "Mug: 2 a day", "Cap: 1 a day")
}

func TestInitAsksWhereItCannotTell(t *testing.T) {
	takings := sheet("product,revenue", 40, func(day int) string { return cells("bread", 90+day%7) + cells("cake", 40+day%5) })
	ledger := till("Type,Item,Qty", func(r int, item string, _ float64) string {
		return fmt.Sprint([]string{"Sale,", "Sale,", "Purchase,"}[r%3], item, ",2")
	})
	for data, want := range map[string]string{
		till("Item,Amount", func(_ int, item string, price float64) string { return fmt.Sprint(item, ",", price) }):               "--count-rows",
		till("A,B", func(r int, item string, _ float64) string { return fmt.Sprint([]string{"ann,", "bob,"}[r%2], item) }):        "--column too, out of A, B",
		till("Item,Total", func(r int, item string, price float64) string { return fmt.Sprint(item, ",", price*float64(1+r%2)) }): "a row may be several",
		sheet("product,sales", 40, func(day int) string { return cells("bread", 3*(30+day%7)) + cells("cake", 4*(9+day%5)) }):     "no header says",
		ledger:         `--where "Type=Sale"`,
		takings:        "no column holds the units sold",
		wideBakery(40): "--column",
	} {
		_, _, err := start(t, data)
		wantText(t, err, want)
	}
}

func TestInitUsesOrNamesEveryFile(t *testing.T) {
	sales := till("Item", func(_ int, item string, _ float64) string { return item })
	weather := sheet("warmth", 40, func(day int) string { return cells(noisy(15, 5, day, 0)) })
	rota := sheet("staff", 40, func(int) string { return "ann" })
	text, told, err := start(t, sales+nextFile+weather+nextFile+rota)
	wantText(t, must(text, err), `columns = ["warmth"]`)
	wantText(t, told, "Coffee: 6 a day")
	if strings.Count(told, "is not used") != 1 {
		t.Errorf("only the rota is unused, but: %s", told)
	}
}
