package battery

// Band is the range of levels that a battery may use.
type Band struct{ Low, High float64 }

// Band returns the spec's band, narrowed by limits.
func (b *Battery) Band(limits Limits) Band {
	link := b.link(1, limits)
	return Band{link.MinLevel, link.MaxLevel}
}

// RestingLevel returns the level at which days start and end, as far as the spec and limits fix one.
func (b *Battery) RestingLevel(limits Limits) float64 {
	band := b.Band(limits)
	low, high := b.EndLevels()
	return within(within(b.SocStartPercent/100, low, high), band.Low, band.High)
}

// Width returns the share of the capacity that the band holds.
func (b Band) Width() float64 { return b.High - b.Low }

// Position returns where a level lies, from 0 at the band's bottom to 1 at its top. It may lie outside.
func (b Band) Position(level float64) float64 {
	const narrowest = 1e-9
	return (level - b.Low) / max(b.Width(), narrowest)
}
