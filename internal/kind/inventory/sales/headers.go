package sales

import (
	"regexp"
	"slices"
	"strings"

	"github.com/edgerule/edgerule/internal/data/table"
)

// vocabulary matches a header that has one of some words. A word may be a regular expression.
type vocabulary struct{ pattern *regexp.Regexp }

func wordsOf(words string) vocabulary {
	return vocabulary{regexp.MustCompile(`(?:^| )(?:` + strings.Join(strings.Fields(words), "|") + `)(?: |$)`)}
}

func (v vocabulary) in(header string) bool { return v.pattern.MatchString(table.HeaderWords(header)) }

// What the headers of sales files say, in English and the larger European languages.
var (
	quantityWords = wordsOf(`\pL*qty quantit\pL+ qte qté \pL*menge anzahl stück\pL* stueck\pL* stk cantidad aantal antal pcs pieces`)
	// countWords give way to quantityWords.
	countWords = wordsOf(`sold units count demand absatz verkauft unidades`)
	// priceWords are money even beside a word for a quantity, as in "price per quantity".
	priceWords = wordsOf(`\pL*price \pL*preis prix precio prezzo prijs pris costs?`)
	moneyWords = wordsOf(`money takings revenue turnover income profit margin \pL*total gross net tax\pL* vat mwst discounts? rabatt tips? fees?
		\pL+.value value.\pL+ paid payment cash spent bill shipping duties balance \pL*umsatz \pL*betrag summe brutto netto montant importe omzet bedrag eur usd gbp chf`)
	// worthWords make money of a count, as in "value sold".
	worthWords = wordsOf(`value revenue amount eur usd gbp chf`)
	// vagueWords may be units or money.
	vagueWords = wordsOf(`sales amount value ventes ventas`)
	// notSoldWords mark a quantity of something else.
	notSoldWords = wordsOf(`refund\pL* return\pL* retour\pL* cancel\pL* waste\pL* stock inventory hand remaining fulfillable max min out bestand`)
	numberWords  = wordsOf(`\pL*code id no nr nbr \pL*num[bm]er num numéro sku ean plu upc gtin zip phone index unnamed`)
	receiptWords = wordsOf(`transactions? receipt ticket order invoice bon beleg check`)
	clockWords   = wordsOf(`hour minute time day weekday\pL* week\pL* month\pL* year quarter date daypart season`)

	productWords = wordsOf(`\pL*items? produ[ck]t\pL* produit prodotto arti[ck]\pL+ artículo sku ean plu upc gtin stockcode drink dish`)
	// nameWords name a product only where no header has one of productWords.
	nameWords  = wordsOf(`name description title bezeichnung désignation`)
	groupWords = wordsOf(`categor\pL+ kategorie \pL*group \pL*gruppe type family class department product.line brand vendor variant variation size modifiers? options?`)
	placeWords = wordsOf(`shop store branch site location outlet machine filiale standort magasin tienda`)
	// saleWords describe a sale or its buyer, and never what was sold.
	saleWords = wordsOf(`status state billing shipping address street city province country zip postcode email phone customer client buyer kunde
		payment pay tender card cash currency cashier staff employee server device channel source notes? comments? tax\pL* discount
		fulfil\pL+ event dining price zahlart zahlungsart`)
	// saleValues give such a column away under any header.
	saleValues = wordsOf(`paid unpaid pending refunded cancell?ed completed? fulfilled shipped delivered cash card credit debit online yes no true false`)
	// A stock ledger tells its movements apart by soldValues and intakeValues.
	soldValues   = wordsOf(`sales? sold verkauf vente venta vendita verkoop`)
	intakeValues = wordsOf(`purchases? received restock\pL* replenish\pL* einkauf wareneingang achat compra acquisto inkoop`)
)

func isMoney(header string) bool {
	if priceWords.in(header) || strings.ContainsAny(header, "€$£") {
		return true
	}
	if quantityWords.in(header) {
		return false
	}
	// "Total units" and "net items sold" are counts.
	counted := countWords.in(header) && !worthWords.in(header)
	return moneyWords.in(header) && !counted
}

// isNumbering reports whether a column's numbers are names, or parts of the time.
func isNumbering(column table.Column) bool {
	name := column.Name
	if quantityWords.in(name) || countWords.in(name) || vagueWords.in(name) || !column.Whole {
		return false
	}
	bare := !strings.Contains(table.HeaderWords(name), " ")
	return numberWords.in(name) || receiptWords.in(name) || clockWords.in(name) || bare && (productWords.in(name) || placeWords.in(name))
}

// describesSale reports whether a column is about a sale's payment, buyer, receipt or time.
func describesSale(column table.Column) bool {
	name := column.Name
	if saleWords.in(name) || clockWords.in(name) || receiptWords.in(name) && !productWords.in(name) {
		return true
	}
	isOther := func(text string) bool { return !saleValues.in(text) }
	return column.Texts != nil && !productWords.in(name) && !slices.ContainsFunc(column.Texts, isOther)
}

// IsTakings reports whether a header names money that follows from the sales, as a price does not.
func IsTakings(header string) bool { return isMoney(header) && !priceWords.in(header) }
