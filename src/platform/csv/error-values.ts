/** What a failed formula shows. A CSV file has it in the language of the program that saved it. */
const ERROR_VALUES = new Set(
  `#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY!
  #UNKNOWN! #EXTERNAL! #PYTHON! #TIMEOUT! #GETTING_DATA #ERROR!
  #NV #BEZUG! #WERT! #ZAHL! #ÜBERLAUF! #VALEUR! #NOM? #NOMBRE! #NUL!
  #N/D #¡REF! #¡VALOR! #¡DIV/0! #¿NOMBRE? #¡NUM! #¡NULO! #VALOR! #NOME? #NÚM! #NULO! #RIF! #VALORE!
  #N/B #VERW! #WAARDE! #DEEL/0! #NAAM? #GETAL! #LEEG!
  #I/T #VERDI! #VÆRDI! #NAVN? #REFERENCE! #SAKNAS! #REFERENS! #VÄRDEFEL! #DIVISION/0! #NAMN?
  #N/D! #ADR! #ARG! #DZIEL/0! #NAZWA? #LICZBA! #Н/Д #ССЫЛКА! #ЗНАЧ! #ДЕЛ/0! #ИМЯ? #ЧИСЛО!`.split(
    /\s+/,
  ),
);

/** LibreOffice numbers the errors that Excel has no name for. */
const NUMBERED = /^Err:5\d\d$/;

/** The values are listed, since a pattern would also match a hashtag such as `#SALE!`. */
export function isErrorValue(text: string): boolean {
  return text.startsWith('#') ? ERROR_VALUES.has(text) : NUMBERED.test(text);
}
