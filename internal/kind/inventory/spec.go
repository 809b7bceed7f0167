package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/edgerule/edgerule/internal/data/holiday"
	"github.com/edgerule/edgerule/internal/data/spec"
)

// The limits on a spec's size.
const (
	MaxItems         = 20_000
	MaxLimits        = 1000
	MaxKeys          = 4
	maxDays          = 90
	maxShelfLifeDays = 3660
	// Largest is the greatest cost, quantity or limit.
	Largest = 1e12
)

// Separator joins the values of an item's keys into its name, and Any stands for every value of one.
const (
	Separator = ":"
	Any       = "*"
)

// The values of inventory.cost.
const (
	Linear  = "linear"
	Squared = "squared"
)

// The values of inventory.days_without_rows: on such a day nothing sold, or its demand is unknown.
const (
	ShopOpen   = "open"
	ShopClosed = "closed"
)

// Spec is the sections of an inventory spec that are its own.
type Spec struct {
	Inventory Settings       `toml:"inventory"`
	Items     []Entry        `toml:"item,omitempty"`
	Resources []Resource     `toml:"resource,omitempty"`
	Suppliers []SupplierSpec `toml:"supplier,omitempty"`
}

// Settings is the [inventory] section. Its Terms hold for each item that has none of its own.
type Settings struct {
	Cost string `toml:"cost"`
	Terms
	LeadDays   int `toml:"lead_days"`
	ReviewDays int `toml:"review_days"`
	// DeliveryDays are the weekdays on which deliveries come.
	DeliveryDays []string `toml:"delivery_days,omitempty"`
	Holidays     string   `toml:"holidays,omitempty"`

	// Period is Day, Week or Month, and WeekStarts the first weekday of a Week. Training fills them in from the sales.
	Period     string `toml:"period,omitempty"`
	WeekStarts string `toml:"week_starts,omitempty"`

	// Items names the items. Left out, they are the entries' or, with Keys, the data's.
	Items []string `toml:"items,omitempty"`
	// NewItems also orders the items that appear in a long file later. Training sets it if it took the items from the data.
	NewItems bool `toml:"new_items,omitempty"`
	// Tables are files with an entry in each row. Training copies them into the model.
	Tables []string `toml:"tables,omitempty"`

	// Keys are the columns that say which item a row of a long file is about, and Demand is its column of sales.
	Keys   []string `toml:"keys,omitempty"`
	Demand string   `toml:"demand,omitempty"`
	// Receipts says that a row is one sale, not a day's total.
	Receipts bool `toml:"receipts,omitempty"`
	// CountRows says that a row is one unit sold, in a file that has no column of quantities.
	CountRows bool `toml:"count_rows,omitempty"`
	// DaysWithoutRows is ShopOpen or ShopClosed. Left out, the sales decide.
	DaysWithoutRows string `toml:"days_without_rows,omitempty"`

	SoldOut string `toml:"sold_out,omitempty"`
	Closed  string `toml:"closed,omitempty"`
}

// Terms are an item's costs and rules of ordering. A nil one is not given.
type Terms struct {
	ShortageCost *float64 `toml:"shortage_cost,omitempty"`
	HoldingCost  *float64 `toml:"holding_cost,omitempty"`
	MinOrder     *float64 `toml:"min_order,omitempty"`
	MaxOrder     *float64 `toml:"max_order,omitempty"`
	CasePack     *float64 `toml:"case_pack,omitempty"`
	CarriesOver  *bool    `toml:"carries_over,omitempty"`
	// ServiceLevelPercent takes the place of ShortageCost: the share of the orders that should last until the next.
	ServiceLevelPercent *float64 `toml:"service_level_percent,omitempty"`
	// ShelfLifeDays is on how many days a delivery can be sold, and WasteCost what a unit costs that is left after them.
	ShelfLifeDays *int     `toml:"shelf_life_days,omitempty"`
	WasteCost     *float64 `toml:"waste_cost,omitempty"`
	// UnitCost is what the supplier charges.
	UnitCost *float64 `toml:"unit_cost,omitempty"`
	// Until an item has sales of its own, it sells Like another or at an ExpectedRate for each period.
	Like         *string  `toml:"like,omitempty"`
	ExpectedRate *float64 `toml:"expected_rate,omitempty"`
}

// Entry is an [[item]] section, or a row of a table. Its name may hold Any, and later entries override earlier ones.
type Entry struct {
	Name string `toml:"name"`
	Terms
	Supplier string             `toml:"supplier,omitempty"`
	Use      map[string]float64 `toml:"use,omitempty,inline"`
	Labels   map[string]string  `toml:"labels,omitempty,inline"`
}

// Resource is a [[resource]] section.
type Resource struct {
	Name  string   `toml:"name"`
	Limit *float64 `toml:"limit,omitempty"`
	// Use is what a unit takes where its item does not say: by default 1, or 0 if other items say.
	Use *float64 `toml:"use,omitempty"`
	// Where keeps to the items with these labels. Per gives each value of a label its own limit, from Limits or else Limit.
	Where         map[string]string  `toml:"where,omitempty,inline"`
	Per           string             `toml:"per,omitempty"`
	Limits        map[string]float64 `toml:"limits,omitempty,inline"`
	IncludesStock bool               `toml:"includes_stock,omitempty"`
}

// DefaultSpec returns the defaults.
func DefaultSpec() Spec { return Spec{Inventory: Settings{Cost: Linear, ReviewDays: 1}} }

// Fold normalises a name, so that letter case and surrounding spaces do not matter.
func Fold(name string) string { return strings.ToLower(strings.TrimSpace(norm.NFKC.String(name))) }

// Check checks each section by itself. NewCatalog checks them together.
func (s *Spec) Check() error {
	if err := s.Inventory.check(); err != nil {
		return err
	}
	seen := map[string]bool{}
	for i, resource := range s.Resources {
		key := "resource." + strconv.Itoa(i+1)
		if seen[Fold(resource.Name)] {
			return spec.Invalid(key+".name", "repeats %.40q", resource.Name)
		}
		seen[Fold(resource.Name)] = true
		if err := resource.check(key); err != nil {
			return err
		}
	}
	for i, entry := range s.Items {
		if err := s.CheckEntry("item."+strconv.Itoa(i+1)+".", entry); err != nil {
			return err
		}
	}
	return nil
}

func (s *Settings) check() error {
	if _, err := holiday.Of(s.Holidays); err != nil {
		return spec.Invalid("inventory.holidays", "%v", err)
	}
	switch {
	case len(s.Keys) > MaxKeys:
		return spec.Invalid("inventory.keys", "has %d columns, and the limit is %d", len(s.Keys), MaxKeys)
	case s.CountRows && (len(s.Keys) == 0 || s.Demand != ""):
		return spec.Invalid("inventory.count_rows", "needs inventory.keys, and takes the place of inventory.demand")
	case len(s.Keys) > 0 && s.Demand == "" && !s.CountRows:
		return spec.Invalid("inventory.demand", "is missing: with inventory.keys, name the column that holds the sales, or set count_rows if a row is one unit")
	case len(s.Keys) == 0 && s.Demand != "":
		return spec.Invalid("inventory.demand", "needs inventory.keys, the columns that say which item a row is about")
	}
	s.Receipts = s.Receipts || s.CountRows
	if s.DaysWithoutRows != "" {
		if err := spec.OneOf("inventory.days_without_rows", &s.DaysWithoutRows, ShopOpen, ShopClosed); err != nil {
			return err
		}
	}
	if s.Period != "" {
		if err := spec.OneOf("inventory.period", &s.Period, Day, Week, Month); err != nil {
			return err
		}
	}
	_, err := s.calendar()
	return cmp.Or(
		err,
		spec.OneOf("inventory.cost", &s.Cost, Linear, Squared),
		spec.Within("inventory.lead_days", s.LeadDays, 0, maxDays),
		spec.Within("inventory.review_days", s.ReviewDays, 1, maxDays),
		s.Terms.check("inventory."),
	)
}

func (s *Settings) calendar() (Calendar, error) {
	weekStart, err := parseWeekday("inventory.week_starts", cmp.Or(s.WeekStarts, "Monday"))
	return Calendar{Period: s.Period, WeekStart: weekStart}, err
}

func (t Terms) check(prefix string) error {
	if t.ShortageCost != nil && t.ServiceLevelPercent != nil {
		return spec.Invalid(prefix+"service_level_percent", "takes the place of shortage_cost: give only one of them")
	}
	if spec.Or(t.ShortageCost, 1) <= 0 {
		return spec.Invalid(prefix+"shortage_cost", "must be above 0, not %v: the cost must be convex, and a missed sale must cost something", *t.ShortageCost)
	}
	if spec.Or(t.HoldingCost, 0) < 0 {
		return spec.Invalid(prefix+"holding_cost", "must not be negative, as %v is: the cost must be convex, and a leftover must not pay", *t.HoldingCost)
	}
	return cmp.Or(
		spec.Within(prefix+"shortage_cost", spec.Or(t.ShortageCost, 1), 1e-9, Largest),
		checkAmount(prefix+"holding_cost", t.HoldingCost),
		checkAmount(prefix+"min_order", t.MinOrder),
		checkAmount(prefix+"max_order", t.MaxOrder),
		checkAmount(prefix+"case_pack", t.CasePack),
		spec.Within(prefix+"service_level_percent", spec.Or(t.ServiceLevelPercent, 50), 1, 99.9),
		spec.Within(prefix+"shelf_life_days", spec.Or(t.ShelfLifeDays, 1), 1, maxShelfLifeDays),
		checkAmount(prefix+"waste_cost", t.WasteCost),
		checkAmount(prefix+"unit_cost", t.UnitCost),
		checkAmount(prefix+"expected_rate", t.ExpectedRate),
	)
}

func checkAmount(key string, amount *float64) error {
	return spec.Within(key, spec.Or(amount, 0), 0, Largest)
}

// CheckEntry checks an entry whose keys messages call by prefix.
func (s *Spec) CheckEntry(prefix string, entry Entry) error {
	keys := s.Inventory.Keys
	if strings.TrimSpace(entry.Name) == "" {
		return spec.Invalid(prefix+"name", "is missing")
	}
	if len(keys) > 1 && strings.Count(entry.Name, Separator) != len(keys)-1 {
		return spec.Invalid(prefix+"name", "must have the form %q, with %s for any value, not %.40q", strings.Join(keys, Separator), Any, entry.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Use)) {
		if !slices.ContainsFunc(s.Resources, func(r Resource) bool { return Fold(r.Name) == Fold(name) }) {
			return spec.Invalid(prefix+"use", "names %.40q, and no [[resource]] has that name", name)
		}
		if err := spec.Within(prefix+"use."+name, entry.Use[name], 0, Largest); err != nil {
			return err
		}
	}
	return entry.check(prefix)
}

func (r Resource) check(key string) error {
	switch {
	case strings.TrimSpace(r.Name) == "":
		return spec.Invalid(key+".name", "is missing")
	case r.Limit == nil && len(r.Limits) == 0:
		return spec.Invalid(key+".limit", "is missing")
	case r.Per == "" && len(r.Limits) > 0:
		return spec.Invalid(key+".limits", "needs per, the label whose values it lists")
	}
	for _, value := range slices.Sorted(maps.Keys(r.Limits)) {
		if err := spec.Within(key+".limits."+value, r.Limits[value], 0, Largest); err != nil {
			return err
		}
	}
	return cmp.Or(checkAmount(key+".limit", r.Limit), checkAmount(key+".use", r.Use))
}

// over returns t with base's values where it has none.
func (t Terms) over(base Terms) Terms {
	if t.ShortageCost == nil && t.ServiceLevelPercent == nil {
		t.ShortageCost = base.ShortageCost
		t.ServiceLevelPercent = base.ServiceLevelPercent
	}
	t.HoldingCost = cmp.Or(t.HoldingCost, base.HoldingCost)
	t.MinOrder = cmp.Or(t.MinOrder, base.MinOrder)
	t.MaxOrder = cmp.Or(t.MaxOrder, base.MaxOrder)
	t.CasePack = cmp.Or(t.CasePack, base.CasePack)
	t.CarriesOver = cmp.Or(t.CarriesOver, base.CarriesOver)
	t.ShelfLifeDays = cmp.Or(t.ShelfLifeDays, base.ShelfLifeDays)
	t.WasteCost = cmp.Or(t.WasteCost, base.WasteCost)
	t.UnitCost = cmp.Or(t.UnitCost, base.UnitCost)
	t.Like = cmp.Or(t.Like, base.Like)
	t.ExpectedRate = cmp.Or(t.ExpectedRate, base.ExpectedRate)
	return t
}
