package problem

// Storage is a Problem that controls a battery.
type Storage interface {
	Nameplate() Nameplate
}

// Nameplate is what a page needs to know of a battery and its site.
type Nameplate struct {
	CapacityKWh   float64 `json:"capacity_kwh"`
	ChargeW       float64 `json:"charge_w"`
	DischargeW    float64 `json:"discharge_w"`
	MinSocPercent float64 `json:"min_soc_percent"`
	MaxSocPercent float64 `json:"max_soc_percent"`
	// Absent is true for a site that has other assets and no battery.
	Absent bool `json:"absent,omitempty"`
	// Metered is true behind a meter, and false on a market.
	Metered  bool   `json:"metered"`
	Currency string `json:"currency"`
	// CarKWh is what the charger gives for a whole charge of each car whose capacity is known.
	CarKWh map[string]float64 `json:"car_kwh,omitempty"`

	// Watts turns the unit of each power series into W.
	Watts map[string]float64 `json:"-"`
	// The costs are the wear and fees of each MWh that is taken or delivered.
	ChargeCostPerMWh, DischargeCostPerMWh float64 `json:"-"`
	// Products holds the reserve that the battery can sell, by name.
	Products map[string]ProductPrice `json:"-"`
}

// ProductPrice names the series of what a reserve product pays. PerMWHour turns its unit into a price for each MW and hour.
type ProductPrice struct {
	Series    string
	PerMWHour float64
}

// Explainer is a Problem that can give the reasons for a logged answer.
type Explainer interface {
	Explain(Logged) Table
}

// Logged is a request and its answer.
type Logged struct {
	Context  map[string]any
	Decision map[string]float64
	Raw      []float64
	Binding  []string
}

// Table holds cells that are a string, a float64 or nil.
type Table struct {
	Header []string `json:"header"`
	Rows   [][]any  `json:"rows"`
}
