// Package joint plans all the stores of a site together. Each store is a chain of levels,
// and only the grid's cost and the inverter's limit join them.
//
// Power is in kW, energy in kWh, and a price is for each kWh.
package joint

// Program is a site over the slots ahead. Its user fills it in again for each plan.
type Program struct {
	Slots  []Slot
	Stores []Store
}

// Slot is what the whole site faces in one slot.
type Slot struct {
	Hours float64
	// LoadKW is what no plan can move. SolarKW is before curtailment, of which CurtailableKW may be given up at will.
	// Solar power that the inverter cannot pass is always lost, and no store behind it discharges meanwhile.
	LoadKW, SolarKW, CurtailableKW float64
	// InverterKW bounds, both ways, the solar power with that of the stores behind the inverter. It may be +Inf.
	InverterKW float64
	// LowestPrice is that of grid power below all Kinks. Positive grid power imports.
	LowestPrice float64
	// Kinks make a tariff, a peak price and the grid's limits. They may come in any order.
	Kinks []Kink

	// GridKW and CurtailedKW are the plan's.
	GridKW, CurtailedKW float64
}

// Kink is a change in the price of grid power.
type Kink struct {
	AtKW float64
	// Rise is what each kWh above AtKW costs more. It is negative where an export earns more than an import costs.
	Rise float64
	// SpreadKW spreads a positive rise evenly over AtKW ± SpreadKW, which gives the expected cost under an uncertain load.
	SpreadKW float64
}

// Store is a battery, a car or a tank. In each slot
//
//	level = Retention·level + Hours·(InGain·in − out/OutGain) − DrawKWh + short
//
// where in and out are never both positive.
type Store struct {
	StartKWh       float64
	BehindInverter bool
	// Steps has one entry for each slot.
	Steps []Step
}

// Step is a store's limits and costs in one slot.
type Step struct {
	// MinKW and MaxKW bound the power that the store draws. A negative power discharges.
	MinKW, MaxKW float64
	// InGain and OutGain are efficiencies, or a heat pump's coefficient of performance. OutGain matters only if MinKW < 0.
	InGain, OutGain float64
	Retention       float64
	DrawKWh         float64
	// MinKWh and MaxKWh bound the level at the slot's end. Where MinKW and MaxKW leave
	// no way to keep them, Solve widens them as far as it must.
	MinKWh, MaxKWh float64
	// ShortPrice, if positive, is what each kWh costs that is missing to MinKWh. The level then counts as MinKWh.
	ShortPrice float64
	// InPrice and OutPrice are wear or a preference, for each kWh drawn or given. LevelPrice is for each kWh held at the slot's end.
	InPrice, OutPrice, LevelPrice float64

	// PowerKW, LevelKWh and ShortKWh are the plan's.
	PowerKW, LevelKWh, ShortKWh float64
}
