package starter

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/spec"
	"github.com/edgerule/edgerule/internal/data/table"
)

// channel is a column of numbers in the user's files, or one register of such a column.
type channel struct {
	spec.Series
	// label is the header or the register's name, and file the first file that has it.
	label  string
	file   *table.Files
	median float64
	role   role
	// alone says that its file has no other channel.
	alone bool
	// priceUnit is empty for a price whose files do not give one.
	priceUnit string
}

// role is what a channel holds, as far as its label tells.
type role int

const (
	unknownRole role = iota
	// consumptionRole is the site's load or, as a utility sees it, what the site takes from the grid.
	consumptionRole
	gridImportRole
	gridExportRole
	solarRole
	solarForecastRole
	storageRole
	hotWaterRole
	chargerRole
	importPriceRole
	exportPriceRole
)

func anyWord(words string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^| )(?:` + strings.Join(strings.Fields(words), "|") + `)(?: |$)`)
}

// What meters and tariffs call their columns, in English and the larger European languages.
var (
	priceLabel = anyWord(`prices? \pL*preis pris prijs prix precio prezzo rates? lmp rrp spot`)
	// otherLabel is a number beside the readings, such as a bill or a voltage.
	otherLabel = anyWord(`costs? kosten compensation charges standing volt\pL* current amps? reactive reativa kvarh? frequency temp\pL*
		soc percent max min factor id ean quality wind self`)
	forecastLabel    = anyWord(`forecast\pL* prognose predict\pL*`)
	storageLabel     = anyWord(`batter\pL+ akku powerwall`)
	chargeLabel      = anyWord(`charg\pL+ in ladung geladen`)
	dischargeLabel   = anyWord(`discharg\pL+ out entlad\pL+`)
	hotWaterLabel    = anyWord(`hot.?water dhw warmwasser\pL* brauchwasser\pL* warm.?water ecs`)
	chargerLabel     = anyWord(`car ev evse wallbox laadpaal vehicle`)
	exportLabel      = anyWord(`export\pL* sell sold feed feedin outgoing inje\pL+ \pL*einspeis\pL* teruglever\pL* returned to.grid`)
	solarLabel       = anyWord(`solar pv generation generated production produced erzeugung opwek yield`)
	importLabel      = anyWord(`import\pL* buy purchased offtake afname \pL*bezug levering grid`)
	consumptionLabel = anyWord(`consum\pL+ consomm\pL+ usage \pL*verbrauch verbruik forbrug förbrukning kulutus energy`)
	loadLabel        = anyWord(`load demand house home power`)
	// bareLabel says nothing, as a meter's only column often does.
	bareLabel = regexp.MustCompile(`^(value|valeur|valor|wert|waarde|volume|quantity|reading)$`)
	// registerLabel is what tells a meter's tariff registers apart.
	registerLabel = anyWord(`t ht nt day night dag nacht peak off offpeak shoulder low high normal normaal dal tariff? rate`)

	// NEM12 names a channel by a letter, E for import and B for export, and a number.
	nem12Channel = regexp.MustCompile(`^[EB]\d$`)
	percentLabel = regexp.MustCompile(`[(\[]%[)\]]`)
	unitInLabel  = regexp.MustCompile(`(?:^|[^\pL])([kmg]?wh?)(?:$|[^\pL])`)
)

// findChannels lists the channels of all files. A column that several files have is one channel.
func findChannels(files *table.Files) ([]channel, error) {
	var all []channel
	for _, file := range files.Each() {
		columns, err := file.SeriesColumns()
		if err != nil {
			continue // --where leaves this file no rows, and it is named as unused
		}
		channels := channelsOf(file, columns)
		for _, c := range channels {
			c.alone = len(channels) == 1
			if err := c.findRole(); err != nil {
				return nil, err
			}
			same := slices.IndexFunc(all, func(other channel) bool { return strings.EqualFold(other.label, c.label) })
			if same < 0 || splitByFileName(&all[same], &c) {
				all = append(all, c)
			}
		}
	}
	return all, nil
}

func channelsOf(file *table.Files, columns []table.Column) (channels []channel) {
	const mostRegisters = 8
	for _, column := range columns {
		const leastID = 100_000
		isMeterID := column.Min == column.Max && column.Whole && column.Min >= leastID
		isReading := column.Numbers > 0 && !isMeterID && !otherLabel.MatchString(table.HeaderWords(column.Name)) && !percentLabel.MatchString(column.Name)
		if isReading || column.Fault != nil {
			channels = append(channels, channel{Series: spec.Series{Column: spec.Column(column.Name)}, label: column.Name, file: file, median: column.Median})
		}
	}
	isRegisters := func(c table.Column) bool {
		isOther := func(text string) bool { return flowRole(text) == unknownRole }
		return len(c.Texts) > 1 && len(c.Texts) <= mostRegisters && !slices.ContainsFunc(c.Texts, isOther)
	}
	at := slices.IndexFunc(columns, isRegisters)
	if at < 0 || len(channels) != 1 {
		return channels
	}
	var registers []channel
	for _, text := range columns[at].Texts {
		register := channels[0]
		register.label = text
		register.Where = spec.Where{columns[at].Name: {text}}
		registers = append(registers, register)
	}
	return registers
}

func (c *channel) findRole() error {
	price, err := c.file.Price(string(c.Column))
	if err != nil {
		return err
	}
	words := table.HeaderWords(c.label)
	c.role = flowRole(c.label)
	// A title's unit of price may stand above columns of anything.
	isPrice := price.Portal != "" || priceLabel.MatchString(words) && (price.Unit != "" || c.unitInLabel() == "") ||
		price.Unit != "" && (c.role == unknownRole || strings.Contains(c.label, "/") || strings.Contains(words, "per"))
	switch {
	case isPrice && exportLabel.MatchString(words):
		c.role = exportPriceRole
		c.priceUnit = price.Unit
	case isPrice:
		c.role = importPriceRole
		c.priceUnit = price.Unit
	case c.role == unknownRole && c.alone && (bareLabel.MatchString(words) || c.readsEnergy()):
		c.role = consumptionRole
	}
	return nil
}

// readsEnergy reports whether a channel's label or file gives it in kWh or Wh.
func (c *channel) readsEnergy() bool {
	if forecastLabel.MatchString(table.HeaderWords(c.label)) {
		return false
	}
	declared, _ := c.file.Declare("load", c.Series) // reading it for the spec reports any error
	return declared.Unit == "kW" || declared.Unit == "W" || c.unitInLabel() == "kwh" || c.unitInLabel() == "wh"
}

// isFlow reports whether a channel has a unit of power or of energy.
func (c channel) isFlow() bool { return c.unitInLabel() != "" || c.readsEnergy() }

func (c *channel) unitInLabel() string { return unitOfLabel(c.label) }

func unitOfLabel(label string) string {
	match := unitInLabel.FindStringSubmatch(strings.ToLower(label))
	if match == nil {
		return ""
	}
	return match[1]
}

func flowRole(label string) role {
	words := table.HeaderWords(label)
	unit := unitOfLabel(label)
	switch {
	case strings.HasPrefix(unit, "m") || strings.HasPrefix(unit, "g"):
		return unknownRole // a market's
	case nem12Channel.MatchString(label) && label[0] == 'E':
		return gridImportRole
	case nem12Channel.MatchString(label):
		return gridExportRole
	case forecastLabel.MatchString(words) && solarLabel.MatchString(words):
		return solarForecastRole
	case forecastLabel.MatchString(words):
		return unknownRole
	case storageLabel.MatchString(words):
		return storageRole
	case hotWaterLabel.MatchString(words):
		return hotWaterRole
	case chargerLabel.MatchString(words):
		return chargerRole
	case exportLabel.MatchString(words):
		return gridExportRole
	case solarLabel.MatchString(words):
		return solarRole
	case importLabel.MatchString(words):
		return gridImportRole
	case consumptionLabel.MatchString(words) || loadLabel.MatchString(words):
		return consumptionRole
	}
	return unknownRole
}

// splitByFileName tells two channels of one label apart where one file is named for
// exports and the other for imports, as a supplier's downloads are. It reports whether it did.
func splitByFileName(a, b *channel) bool {
	exports := func(c *channel) bool { return exportLabel.MatchString(table.HeaderWords(filepath.Base(c.file.Name()))) }
	if exports(a) == exports(b) || a.File != "" {
		return false
	}
	if exports(a) {
		a, b = b, a
	}
	switch b.role {
	case importPriceRole:
		b.role = exportPriceRole
	case consumptionRole:
		b.role = gridExportRole
	default:
		return false
	}
	a.File = filepath.Base(a.file.Name())
	b.File = filepath.Base(b.file.Name())
	return true
}

func withRole(channels []channel, wanted role) []channel {
	return slices.DeleteFunc(slices.Clone(channels), func(c channel) bool { return c.role != wanted })
}

func labelsOf(channels []channel) (labels []string) {
	for _, c := range channels {
		labels = append(labels, c.label)
	}
	return labels
}

// areRegisters reports whether channels differ only as the tariffs of one meter do, so that they add up.
func areRegisters(channels []channel) bool {
	stem := func(c channel) string {
		return strings.Join(slices.DeleteFunc(strings.Fields(table.HeaderWords(c.label)), registerLabel.MatchString), " ")
	}
	isTotal := func(c channel) bool {
		return stem(c) == table.HeaderWords(c.label) && !strings.ContainsAny(c.label, "0123456789")
	}
	return len(channels) < 2 || !slices.ContainsFunc(channels, func(c channel) bool { return stem(c) != stem(channels[0]) || isTotal(c) })
}
