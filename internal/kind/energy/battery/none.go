package battery

// AllowNone lets a site do without a battery. If the spec has none, or says that it is absent,
// the battery becomes one without power, which every plan and limit leaves at 0 W.
func (b *Battery) AllowNone() {
	if b.Absent || *b == DefaultBattery() {
		*b = Battery{Absent: true, CapacityKWh: 1, ChargeEfficiency: 1, DischargeEfficiency: 1, SocMaxPercent: 100, SocStartPercent: 50}
	}
}
