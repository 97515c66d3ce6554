SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA dvflow;
CREATE SCHEMA errors;
CREATE SCHEMA landing;
CREATE SCHEMA staging;
CREATE SCHEMA vault;
CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA dvflow;
COMMENT ON EXTENSION pgcrypto IS 'cryptographic functions';
CREATE FUNCTION dvflow.is_json(input text) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
    RETURN CAST(input AS JSONB) IS NOT NULL;
EXCEPTION WHEN data_exception THEN
    RETURN FALSE;
END
$$;
CREATE FUNCTION dvflow.sha1(input text) RETURNS bytea
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN dvflow.digest(input, 'sha1'::text);
CREATE FUNCTION dvflow.try_float(input text) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (abs((input)::numeric) < 0.0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000024703282292062328) THEN (0)::double precision WHEN (abs((input)::numeric) < '179769313486231580000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000'::numeric) THEN (input)::double precision ELSE NULL::double precision END;
CREATE FUNCTION dvflow.upper_letters(business_key text) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
    AS $$
    SELECT STRING_AGG(COALESCE(CAST('{"a": "A", "b": "B", "c": "C", "d": "D", "e": "E", "f": "F", "g": "G", "h": "H", "i": "I", "j": "J", "k": "K", "l": "L", "m": "M", "n": "N", "o": "O", "p": "P", "q": "Q", "r": "R", "s": "S", "t": "T", "u": "U", "v": "V", "w": "W", "x": "X", "y": "Y", "z": "Z", "µ": "Μ", "ß": "SS", "à": "À", "á": "Á", "â": "Â", "ã": "Ã", "ä": "Ä", "å": "Å", "æ": "Æ", "ç": "Ç", "è": "È", "é": "É", "ê": "Ê", "ë": "Ë", "ì": "Ì", "í": "Í", "î": "Î", "ï": "Ï", "ð": "Ð", "ñ": "Ñ", "ò": "Ò", "ó": "Ó", "ô": "Ô", "õ": "Õ", "ö": "Ö", "ø": "Ø", "ù": "Ù", "ú": "Ú", "û": "Û", "ü": "Ü", "ý": "Ý", "þ": "Þ", "ÿ": "Ÿ", "ā": "Ā", "ă": "Ă", "ą": "Ą", "ć": "Ć", "ĉ": "Ĉ", "ċ": "Ċ", "č": "Č", "ď": "Ď", "đ": "Đ", "ē": "Ē", "ĕ": "Ĕ", "ė": "Ė", "ę": "Ę", "ě": "Ě", "ĝ": "Ĝ", "ğ": "Ğ", "ġ": "Ġ", "ģ": "Ģ", "ĥ": "Ĥ", "ħ": "Ħ", "ĩ": "Ĩ", "ī": "Ī", "ĭ": "Ĭ", "į": "Į", "ı": "I", "ĳ": "Ĳ", "ĵ": "Ĵ", "ķ": "Ķ", "ĺ": "Ĺ", "ļ": "Ļ", "ľ": "Ľ", "ŀ": "Ŀ", "ł": "Ł", "ń": "Ń", "ņ": "Ņ", "ň": "Ň", "ŉ": "ʼN", "ŋ": "Ŋ", "ō": "Ō", "ŏ": "Ŏ", "ő": "Ő", "œ": "Œ", "ŕ": "Ŕ", "ŗ": "Ŗ", "ř": "Ř", "ś": "Ś", "ŝ": "Ŝ", "ş": "Ş", "š": "Š", "ţ": "Ţ", "ť": "Ť", "ŧ": "Ŧ", "ũ": "Ũ", "ū": "Ū", "ŭ": "Ŭ", "ů": "Ů", "ű": "Ű", "ų": "Ų", "ŵ": "Ŵ", "ŷ": "Ŷ", "ź": "Ź", "ż": "Ż", "ž": "Ž", "ſ": "S", "ƀ": "Ƀ", "ƃ": "Ƃ", "ƅ": "Ƅ", "ƈ": "Ƈ", "ƌ": "Ƌ", "ƒ": "Ƒ", "ƕ": "Ƕ", "ƙ": "Ƙ", "ƚ": "Ƚ", "ƞ": "Ƞ", "ơ": "Ơ", "ƣ": "Ƣ", "ƥ": "Ƥ", "ƨ": "Ƨ", "ƭ": "Ƭ", "ư": "Ư", "ƴ": "Ƴ", "ƶ": "Ƶ", "ƹ": "Ƹ", "ƽ": "Ƽ", "ƿ": "Ƿ", "ǅ": "Ǆ", "ǆ": "Ǆ", "ǈ": "Ǉ", "ǉ": "Ǉ", "ǋ": "Ǌ", "ǌ": "Ǌ", "ǎ": "Ǎ", "ǐ": "Ǐ", "ǒ": "Ǒ", "ǔ": "Ǔ", "ǖ": "Ǖ", "ǘ": "Ǘ", "ǚ": "Ǚ", "ǜ": "Ǜ", "ǝ": "Ǝ", "ǟ": "Ǟ", "ǡ": "Ǡ", "ǣ": "Ǣ", "ǥ": "Ǥ", "ǧ": "Ǧ", "ǩ": "Ǩ", "ǫ": "Ǫ", "ǭ": "Ǭ", "ǯ": "Ǯ", "ǰ": "J̌", "ǲ": "Ǳ", "ǳ": "Ǳ", "ǵ": "Ǵ", "ǹ": "Ǹ", "ǻ": "Ǻ", "ǽ": "Ǽ", "ǿ": "Ǿ", "ȁ": "Ȁ", "ȃ": "Ȃ", "ȅ": "Ȅ", "ȇ": "Ȇ", "ȉ": "Ȉ", "ȋ": "Ȋ", "ȍ": "Ȍ", "ȏ": "Ȏ", "ȑ": "Ȑ", "ȓ": "Ȓ", "ȕ": "Ȕ", "ȗ": "Ȗ", "ș": "Ș", "ț": "Ț", "ȝ": "Ȝ", "ȟ": "Ȟ", "ȣ": "Ȣ", "ȥ": "Ȥ", "ȧ": "Ȧ", "ȩ": "Ȩ", "ȫ": "Ȫ", "ȭ": "Ȭ", "ȯ": "Ȯ", "ȱ": "Ȱ", "ȳ": "Ȳ", "ȼ": "Ȼ", "ȿ": "Ȿ", "ɀ": "Ɀ", "ɂ": "Ɂ", "ɇ": "Ɇ", "ɉ": "Ɉ", "ɋ": "Ɋ", "ɍ": "Ɍ", "ɏ": "Ɏ", "ɐ": "Ɐ", "ɑ": "Ɑ", "ɒ": "Ɒ", "ɓ": "Ɓ", "ɔ": "Ɔ", "ɖ": "Ɖ", "ɗ": "Ɗ", "ə": "Ə", "ɛ": "Ɛ", "ɜ": "Ɜ", "ɠ": "Ɠ", "ɡ": "Ɡ", "ɣ": "Ɣ", "ɥ": "Ɥ", "ɦ": "Ɦ", "ɨ": "Ɨ", "ɩ": "Ɩ", "ɪ": "Ɪ", "ɫ": "Ɫ", "ɬ": "Ɬ", "ɯ": "Ɯ", "ɱ": "Ɱ", "ɲ": "Ɲ", "ɵ": "Ɵ", "ɽ": "Ɽ", "ʀ": "Ʀ", "ʂ": "Ʂ", "ʃ": "Ʃ", "ʇ": "Ʇ", "ʈ": "Ʈ", "ʉ": "Ʉ", "ʊ": "Ʊ", "ʋ": "Ʋ", "ʌ": "Ʌ", "ʒ": "Ʒ", "ʝ": "Ʝ", "ʞ": "Ʞ", "ͅ": "Ι", "ͱ": "Ͱ", "ͳ": "Ͳ", "ͷ": "Ͷ", "ͻ": "Ͻ", "ͼ": "Ͼ", "ͽ": "Ͽ", "ΐ": "Ϊ́", "ά": "Ά", "έ": "Έ", "ή": "Ή", "ί": "Ί", "ΰ": "Ϋ́", "α": "Α", "β": "Β", "γ": "Γ", "δ": "Δ", "ε": "Ε", "ζ": "Ζ", "η": "Η", "θ": "Θ", "ι": "Ι", "κ": "Κ", "λ": "Λ", "μ": "Μ", "ν": "Ν", "ξ": "Ξ", "ο": "Ο", "π": "Π", "ρ": "Ρ", "ς": "Σ", "σ": "Σ", "τ": "Τ", "υ": "Υ", "φ": "Φ", "χ": "Χ", "ψ": "Ψ", "ω": "Ω", "ϊ": "Ϊ", "ϋ": "Ϋ", "ό": "Ό", "ύ": "Ύ", "ώ": "Ώ", "ϐ": "Β", "ϑ": "Θ", "ϕ": "Φ", "ϖ": "Π", "ϗ": "Ϗ", "ϙ": "Ϙ", "ϛ": "Ϛ", "ϝ": "Ϝ", "ϟ": "Ϟ", "ϡ": "Ϡ", "ϣ": "Ϣ", "ϥ": "Ϥ", "ϧ": "Ϧ", "ϩ": "Ϩ", "ϫ": "Ϫ", "ϭ": "Ϭ", "ϯ": "Ϯ", "ϰ": "Κ", "ϱ": "Ρ", "ϲ": "Ϲ", "ϳ": "Ϳ", "ϵ": "Ε", "ϸ": "Ϸ", "ϻ": "Ϻ", "а": "А", "б": "Б", "в": "В", "г": "Г", "д": "Д", "е": "Е", "ж": "Ж", "з": "З", "и": "И", "й": "Й", "к": "К", "л": "Л", "м": "М", "н": "Н", "о": "О", "п": "П", "р": "Р", "с": "С", "т": "Т", "у": "У", "ф": "Ф", "х": "Х", "ц": "Ц", "ч": "Ч", "ш": "Ш", "щ": "Щ", "ъ": "Ъ", "ы": "Ы", "ь": "Ь", "э": "Э", "ю": "Ю", "я": "Я", "ѐ": "Ѐ", "ё": "Ё", "ђ": "Ђ", "ѓ": "Ѓ", "є": "Є", "ѕ": "Ѕ", "і": "І", "ї": "Ї", "ј": "Ј", "љ": "Љ", "њ": "Њ", "ћ": "Ћ", "ќ": "Ќ", "ѝ": "Ѝ", "ў": "Ў", "џ": "Џ", "ѡ": "Ѡ", "ѣ": "Ѣ", "ѥ": "Ѥ", "ѧ": "Ѧ", "ѩ": "Ѩ", "ѫ": "Ѫ", "ѭ": "Ѭ", "ѯ": "Ѯ", "ѱ": "Ѱ", "ѳ": "Ѳ", "ѵ": "Ѵ", "ѷ": "Ѷ", "ѹ": "Ѹ", "ѻ": "Ѻ", "ѽ": "Ѽ", "ѿ": "Ѿ", "ҁ": "Ҁ", "ҋ": "Ҋ", "ҍ": "Ҍ", "ҏ": "Ҏ", "ґ": "Ґ", "ғ": "Ғ", "ҕ": "Ҕ", "җ": "Җ", "ҙ": "Ҙ", "қ": "Қ", "ҝ": "Ҝ", "ҟ": "Ҟ", "ҡ": "Ҡ", "ң": "Ң", "ҥ": "Ҥ", "ҧ": "Ҧ", "ҩ": "Ҩ", "ҫ": "Ҫ", "ҭ": "Ҭ", "ү": "Ү", "ұ": "Ұ", "ҳ": "Ҳ", "ҵ": "Ҵ", "ҷ": "Ҷ", "ҹ": "Ҹ", "һ": "Һ", "ҽ": "Ҽ", "ҿ": "Ҿ", "ӂ": "Ӂ", "ӄ": "Ӄ", "ӆ": "Ӆ", "ӈ": "Ӈ", "ӊ": "Ӊ", "ӌ": "Ӌ", "ӎ": "Ӎ", "ӏ": "Ӏ", "ӑ": "Ӑ", "ӓ": "Ӓ", "ӕ": "Ӕ", "ӗ": "Ӗ", "ә": "Ә", "ӛ": "Ӛ", "ӝ": "Ӝ", "ӟ": "Ӟ", "ӡ": "Ӡ", "ӣ": "Ӣ", "ӥ": "Ӥ", "ӧ": "Ӧ", "ө": "Ө", "ӫ": "Ӫ", "ӭ": "Ӭ", "ӯ": "Ӯ", "ӱ": "Ӱ", "ӳ": "Ӳ", "ӵ": "Ӵ", "ӷ": "Ӷ", "ӹ": "Ӹ", "ӻ": "Ӻ", "ӽ": "Ӽ", "ӿ": "Ӿ", "ԁ": "Ԁ", "ԃ": "Ԃ", "ԅ": "Ԅ", "ԇ": "Ԇ", "ԉ": "Ԉ", "ԋ": "Ԋ", "ԍ": "Ԍ", "ԏ": "Ԏ", "ԑ": "Ԑ", "ԓ": "Ԓ", "ԕ": "Ԕ", "ԗ": "Ԗ", "ԙ": "Ԙ", "ԛ": "Ԛ", "ԝ": "Ԝ", "ԟ": "Ԟ", "ԡ": "Ԡ", "ԣ": "Ԣ", "ԥ": "Ԥ", "ԧ": "Ԧ", "ԩ": "Ԩ", "ԫ": "Ԫ", "ԭ": "Ԭ", "ԯ": "Ԯ", "ա": "Ա", "բ": "Բ", "գ": "Գ", "դ": "Դ", "ե": "Ե", "զ": "Զ", "է": "Է", "ը": "Ը", "թ": "Թ", "ժ": "Ժ", "ի": "Ի", "լ": "Լ", "խ": "Խ", "ծ": "Ծ", "կ": "Կ", "հ": "Հ", "ձ": "Ձ", "ղ": "Ղ", "ճ": "Ճ", "մ": "Մ", "յ": "Յ", "ն": "Ն", "շ": "Շ", "ո": "Ո", "չ": "Չ", "պ": "Պ", "ջ": "Ջ", "ռ": "Ռ", "ս": "Ս", "վ": "Վ", "տ": "Տ", "ր": "Ր", "ց": "Ց", "ւ": "Ւ", "փ": "Փ", "ք": "Ք", "օ": "Օ", "ֆ": "Ֆ", "և": "ԵՒ", "ა": "Ა", "ბ": "Ბ", "გ": "Გ", "დ": "Დ", "ე": "Ე", "ვ": "Ვ", "ზ": "Ზ", "თ": "Თ", "ი": "Ი", "კ": "Კ", "ლ": "Ლ", "მ": "Მ", "ნ": "Ნ", "ო": "Ო", "პ": "Პ", "ჟ": "Ჟ", "რ": "Რ", "ს": "Ს", "ტ": "Ტ", "უ": "Უ", "ფ": "Ფ", "ქ": "Ქ", "ღ": "Ღ", "ყ": "Ყ", "შ": "Შ", "ჩ": "Ჩ", "ც": "Ც", "ძ": "Ძ", "წ": "Წ", "ჭ": "Ჭ", "ხ": "Ხ", "ჯ": "Ჯ", "ჰ": "Ჰ", "ჱ": "Ჱ", "ჲ": "Ჲ", "ჳ": "Ჳ", "ჴ": "Ჴ", "ჵ": "Ჵ", "ჶ": "Ჶ", "ჷ": "Ჷ", "ჸ": "Ჸ", "ჹ": "Ჹ", "ჺ": "Ჺ", "ჽ": "Ჽ", "ჾ": "Ჾ", "ჿ": "Ჿ", "ᏸ": "Ᏸ", "ᏹ": "Ᏹ", "ᏺ": "Ᏺ", "ᏻ": "Ᏻ", "ᏼ": "Ᏼ", "ᏽ": "Ᏽ", "ᲀ": "В", "ᲁ": "Д", "ᲂ": "О", "ᲃ": "С", "ᲄ": "Т", "ᲅ": "Т", "ᲆ": "Ъ", "ᲇ": "Ѣ", "ᲈ": "Ꙋ", "ᵹ": "Ᵹ", "ᵽ": "Ᵽ", "ᶎ": "Ᶎ", "ḁ": "Ḁ", "ḃ": "Ḃ", "ḅ": "Ḅ", "ḇ": "Ḇ", "ḉ": "Ḉ", "ḋ": "Ḋ", "ḍ": "Ḍ", "ḏ": "Ḏ", "ḑ": "Ḑ", "ḓ": "Ḓ", "ḕ": "Ḕ", "ḗ": "Ḗ", "ḙ": "Ḙ", "ḛ": "Ḛ", "ḝ": "Ḝ", "ḟ": "Ḟ", "ḡ": "Ḡ", "ḣ": "Ḣ", "ḥ": "Ḥ", "ḧ": "Ḧ", "ḩ": "Ḩ", "ḫ": "Ḫ", "ḭ": "Ḭ", "ḯ": "Ḯ", "ḱ": "Ḱ", "ḳ": "Ḳ", "ḵ": "Ḵ", "ḷ": "Ḷ", "ḹ": "Ḹ", "ḻ": "Ḻ", "ḽ": "Ḽ", "ḿ": "Ḿ", "ṁ": "Ṁ", "ṃ": "Ṃ", "ṅ": "Ṅ", "ṇ": "Ṇ", "ṉ": "Ṉ", "ṋ": "Ṋ", "ṍ": "Ṍ", "ṏ": "Ṏ", "ṑ": "Ṑ", "ṓ": "Ṓ", "ṕ": "Ṕ", "ṗ": "Ṗ", "ṙ": "Ṙ", "ṛ": "Ṛ", "ṝ": "Ṝ", "ṟ": "Ṟ", "ṡ": "Ṡ", "ṣ": "Ṣ", "ṥ": "Ṥ", "ṧ": "Ṧ", "ṩ": "Ṩ", "ṫ": "Ṫ", "ṭ": "Ṭ", "ṯ": "Ṯ", "ṱ": "Ṱ", "ṳ": "Ṳ", "ṵ": "Ṵ", "ṷ": "Ṷ", "ṹ": "Ṹ", "ṻ": "Ṻ", "ṽ": "Ṽ", "ṿ": "Ṿ", "ẁ": "Ẁ", "ẃ": "Ẃ", "ẅ": "Ẅ", "ẇ": "Ẇ", "ẉ": "Ẉ", "ẋ": "Ẋ", "ẍ": "Ẍ", "ẏ": "Ẏ", "ẑ": "Ẑ", "ẓ": "Ẓ", "ẕ": "Ẕ", "ẖ": "H̱", "ẗ": "T̈", "ẘ": "W̊", "ẙ": "Y̊", "ẚ": "Aʾ", "ẛ": "Ṡ", "ạ": "Ạ", "ả": "Ả", "ấ": "Ấ", "ầ": "Ầ", "ẩ": "Ẩ", "ẫ": "Ẫ", "ậ": "Ậ", "ắ": "Ắ", "ằ": "Ằ", "ẳ": "Ẳ", "ẵ": "Ẵ", "ặ": "Ặ", "ẹ": "Ẹ", "ẻ": "Ẻ", "ẽ": "Ẽ", "ế": "Ế", "ề": "Ề", "ể": "Ể", "ễ": "Ễ", "ệ": "Ệ", "ỉ": "Ỉ", "ị": "Ị", "ọ": "Ọ", "ỏ": "Ỏ", "ố": "Ố", "ồ": "Ồ", "ổ": "Ổ", "ỗ": "Ỗ", "ộ": "Ộ", "ớ": "Ớ", "ờ": "Ờ", "ở": "Ở", "ỡ": "Ỡ", "ợ": "Ợ", "ụ": "Ụ", "ủ": "Ủ", "ứ": "Ứ", "ừ": "Ừ", "ử": "Ử", "ữ": "Ữ", "ự": "Ự", "ỳ": "Ỳ", "ỵ": "Ỵ", "ỷ": "Ỷ", "ỹ": "Ỹ", "ỻ": "Ỻ", "ỽ": "Ỽ", "ỿ": "Ỿ", "ἀ": "Ἀ", "ἁ": "Ἁ", "ἂ": "Ἂ", "ἃ": "Ἃ", "ἄ": "Ἄ", "ἅ": "Ἅ", "ἆ": "Ἆ", "ἇ": "Ἇ", "ἐ": "Ἐ", "ἑ": "Ἑ", "ἒ": "Ἒ", "ἓ": "Ἓ", "ἔ": "Ἔ", "ἕ": "Ἕ", "ἠ": "Ἠ", "ἡ": "Ἡ", "ἢ": "Ἢ", "ἣ": "Ἣ", "ἤ": "Ἤ", "ἥ": "Ἥ", "ἦ": "Ἦ", "ἧ": "Ἧ", "ἰ": "Ἰ", "ἱ": "Ἱ", "ἲ": "Ἲ", "ἳ": "Ἳ", "ἴ": "Ἴ", "ἵ": "Ἵ", "ἶ": "Ἶ", "ἷ": "Ἷ", "ὀ": "Ὀ", "ὁ": "Ὁ", "ὂ": "Ὂ", "ὃ": "Ὃ", "ὄ": "Ὄ", "ὅ": "Ὅ", "ὐ": "Υ̓", "ὑ": "Ὑ", "ὒ": "Υ̓̀", "ὓ": "Ὓ", "ὔ": "Υ̓́", "ὕ": "Ὕ", "ὖ": "Υ̓͂", "ὗ": "Ὗ", "ὠ": "Ὠ", "ὡ": "Ὡ", "ὢ": "Ὢ", "ὣ": "Ὣ", "ὤ": "Ὤ", "ὥ": "Ὥ", "ὦ": "Ὦ", "ὧ": "Ὧ", "ὰ": "Ὰ", "ά": "Ά", "ὲ": "Ὲ", "έ": "Έ", "ὴ": "Ὴ", "ή": "Ή", "ὶ": "Ὶ", "ί": "Ί", "ὸ": "Ὸ", "ό": "Ό", "ὺ": "Ὺ", "ύ": "Ύ", "ὼ": "Ὼ", "ώ": "Ώ", "ᾀ": "ἈΙ", "ᾁ": "ἉΙ", "ᾂ": "ἊΙ", "ᾃ": "ἋΙ", "ᾄ": "ἌΙ", "ᾅ": "ἍΙ", "ᾆ": "ἎΙ", "ᾇ": "ἏΙ", "ᾈ": "ἈΙ", "ᾉ": "ἉΙ", "ᾊ": "ἊΙ", "ᾋ": "ἋΙ", "ᾌ": "ἌΙ", "ᾍ": "ἍΙ", "ᾎ": "ἎΙ", "ᾏ": "ἏΙ", "ᾐ": "ἨΙ", "ᾑ": "ἩΙ", "ᾒ": "ἪΙ", "ᾓ": "ἫΙ", "ᾔ": "ἬΙ", "ᾕ": "ἭΙ", "ᾖ": "ἮΙ", "ᾗ": "ἯΙ", "ᾘ": "ἨΙ", "ᾙ": "ἩΙ", "ᾚ": "ἪΙ", "ᾛ": "ἫΙ", "ᾜ": "ἬΙ", "ᾝ": "ἭΙ", "ᾞ": "ἮΙ", "ᾟ": "ἯΙ", "ᾠ": "ὨΙ", "ᾡ": "ὩΙ", "ᾢ": "ὪΙ", "ᾣ": "ὫΙ", "ᾤ": "ὬΙ", "ᾥ": "ὭΙ", "ᾦ": "ὮΙ", "ᾧ": "ὯΙ", "ᾨ": "ὨΙ", "ᾩ": "ὩΙ", "ᾪ": "ὪΙ", "ᾫ": "ὫΙ", "ᾬ": "ὬΙ", "ᾭ": "ὭΙ", "ᾮ": "ὮΙ", "ᾯ": "ὯΙ", "ᾰ": "Ᾰ", "ᾱ": "Ᾱ", "ᾲ": "ᾺΙ", "ᾳ": "ΑΙ", "ᾴ": "ΆΙ", "ᾶ": "Α͂", "ᾷ": "Α͂Ι", "ᾼ": "ΑΙ", "ι": "Ι", "ῂ": "ῊΙ", "ῃ": "ΗΙ", "ῄ": "ΉΙ", "ῆ": "Η͂", "ῇ": "Η͂Ι", "ῌ": "ΗΙ", "ῐ": "Ῐ", "ῑ": "Ῑ", "ῒ": "Ϊ̀", "ΐ": "Ϊ́", "ῖ": "Ι͂", "ῗ": "Ϊ͂", "ῠ": "Ῠ", "ῡ": "Ῡ", "ῢ": "Ϋ̀", "ΰ": "Ϋ́", "ῤ": "Ρ̓", "ῥ": "Ῥ", "ῦ": "Υ͂", "ῧ": "Ϋ͂", "ῲ": "ῺΙ", "ῳ": "ΩΙ", "ῴ": "ΏΙ", "ῶ": "Ω͂", "ῷ": "Ω͂Ι", "ῼ": "ΩΙ", "ⅎ": "Ⅎ", "ⅰ": "Ⅰ", "ⅱ": "Ⅱ", "ⅲ": "Ⅲ", "ⅳ": "Ⅳ", "ⅴ": "Ⅴ", "ⅵ": "Ⅵ", "ⅶ": "Ⅶ", "ⅷ": "Ⅷ", "ⅸ": "Ⅸ", "ⅹ": "Ⅹ", "ⅺ": "Ⅺ", "ⅻ": "Ⅻ", "ⅼ": "Ⅼ", "ⅽ": "Ⅽ", "ⅾ": "Ⅾ", "ⅿ": "Ⅿ", "ↄ": "Ↄ", "ⓐ": "Ⓐ", "ⓑ": "Ⓑ", "ⓒ": "Ⓒ", "ⓓ": "Ⓓ", "ⓔ": "Ⓔ", "ⓕ": "Ⓕ", "ⓖ": "Ⓖ", "ⓗ": "Ⓗ", "ⓘ": "Ⓘ", "ⓙ": "Ⓙ", "ⓚ": "Ⓚ", "ⓛ": "Ⓛ", "ⓜ": "Ⓜ", "ⓝ": "Ⓝ", "ⓞ": "Ⓞ", "ⓟ": "Ⓟ", "ⓠ": "Ⓠ", "ⓡ": "Ⓡ", "ⓢ": "Ⓢ", "ⓣ": "Ⓣ", "ⓤ": "Ⓤ", "ⓥ": "Ⓥ", "ⓦ": "Ⓦ", "ⓧ": "Ⓧ", "ⓨ": "Ⓨ", "ⓩ": "Ⓩ", "ⰰ": "Ⰰ", "ⰱ": "Ⰱ", "ⰲ": "Ⰲ", "ⰳ": "Ⰳ", "ⰴ": "Ⰴ", "ⰵ": "Ⰵ", "ⰶ": "Ⰶ", "ⰷ": "Ⰷ", "ⰸ": "Ⰸ", "ⰹ": "Ⰹ", "ⰺ": "Ⰺ", "ⰻ": "Ⰻ", "ⰼ": "Ⰼ", "ⰽ": "Ⰽ", "ⰾ": "Ⰾ", "ⰿ": "Ⰿ", "ⱀ": "Ⱀ", "ⱁ": "Ⱁ", "ⱂ": "Ⱂ", "ⱃ": "Ⱃ", "ⱄ": "Ⱄ", "ⱅ": "Ⱅ", "ⱆ": "Ⱆ", "ⱇ": "Ⱇ", "ⱈ": "Ⱈ", "ⱉ": "Ⱉ", "ⱊ": "Ⱊ", "ⱋ": "Ⱋ", "ⱌ": "Ⱌ", "ⱍ": "Ⱍ", "ⱎ": "Ⱎ", "ⱏ": "Ⱏ", "ⱐ": "Ⱐ", "ⱑ": "Ⱑ", "ⱒ": "Ⱒ", "ⱓ": "Ⱓ", "ⱔ": "Ⱔ", "ⱕ": "Ⱕ", "ⱖ": "Ⱖ", "ⱗ": "Ⱗ", "ⱘ": "Ⱘ", "ⱙ": "Ⱙ", "ⱚ": "Ⱚ", "ⱛ": "Ⱛ", "ⱜ": "Ⱜ", "ⱝ": "Ⱝ", "ⱞ": "Ⱞ", "ⱟ": "Ⱟ", "ⱡ": "Ⱡ", "ⱥ": "Ⱥ", "ⱦ": "Ⱦ", "ⱨ": "Ⱨ", "ⱪ": "Ⱪ", "ⱬ": "Ⱬ", "ⱳ": "Ⱳ", "ⱶ": "Ⱶ", "ⲁ": "Ⲁ", "ⲃ": "Ⲃ", "ⲅ": "Ⲅ", "ⲇ": "Ⲇ", "ⲉ": "Ⲉ", "ⲋ": "Ⲋ", "ⲍ": "Ⲍ", "ⲏ": "Ⲏ", "ⲑ": "Ⲑ", "ⲓ": "Ⲓ", "ⲕ": "Ⲕ", "ⲗ": "Ⲗ", "ⲙ": "Ⲙ", "ⲛ": "Ⲛ", "ⲝ": "Ⲝ", "ⲟ": "Ⲟ", "ⲡ": "Ⲡ", "ⲣ": "Ⲣ", "ⲥ": "Ⲥ", "ⲧ": "Ⲧ", "ⲩ": "Ⲩ", "ⲫ": "Ⲫ", "ⲭ": "Ⲭ", "ⲯ": "Ⲯ", "ⲱ": "Ⲱ", "ⲳ": "Ⲳ", "ⲵ": "Ⲵ", "ⲷ": "Ⲷ", "ⲹ": "Ⲹ", "ⲻ": "Ⲻ", "ⲽ": "Ⲽ", "ⲿ": "Ⲿ", "ⳁ": "Ⳁ", "ⳃ": "Ⳃ", "ⳅ": "Ⳅ", "ⳇ": "Ⳇ", "ⳉ": "Ⳉ", "ⳋ": "Ⳋ", "ⳍ": "Ⳍ", "ⳏ": "Ⳏ", "ⳑ": "Ⳑ", "ⳓ": "Ⳓ", "ⳕ": "Ⳕ", "ⳗ": "Ⳗ", "ⳙ": "Ⳙ", "ⳛ": "Ⳛ", "ⳝ": "Ⳝ", "ⳟ": "Ⳟ", "ⳡ": "Ⳡ", "ⳣ": "Ⳣ", "ⳬ": "Ⳬ", "ⳮ": "Ⳮ", "ⳳ": "Ⳳ", "ⴀ": "Ⴀ", "ⴁ": "Ⴁ", "ⴂ": "Ⴂ", "ⴃ": "Ⴃ", "ⴄ": "Ⴄ", "ⴅ": "Ⴅ", "ⴆ": "Ⴆ", "ⴇ": "Ⴇ", "ⴈ": "Ⴈ", "ⴉ": "Ⴉ", "ⴊ": "Ⴊ", "ⴋ": "Ⴋ", "ⴌ": "Ⴌ", "ⴍ": "Ⴍ", "ⴎ": "Ⴎ", "ⴏ": "Ⴏ", "ⴐ": "Ⴐ", "ⴑ": "Ⴑ", "ⴒ": "Ⴒ", "ⴓ": "Ⴓ", "ⴔ": "Ⴔ", "ⴕ": "Ⴕ", "ⴖ": "Ⴖ", "ⴗ": "Ⴗ", "ⴘ": "Ⴘ", "ⴙ": "Ⴙ", "ⴚ": "Ⴚ", "ⴛ": "Ⴛ", "ⴜ": "Ⴜ", "ⴝ": "Ⴝ", "ⴞ": "Ⴞ", "ⴟ": "Ⴟ", "ⴠ": "Ⴠ", "ⴡ": "Ⴡ", "ⴢ": "Ⴢ", "ⴣ": "Ⴣ", "ⴤ": "Ⴤ", "ⴥ": "Ⴥ", "ⴧ": "Ⴧ", "ⴭ": "Ⴭ", "ꙁ": "Ꙁ", "ꙃ": "Ꙃ", "ꙅ": "Ꙅ", "ꙇ": "Ꙇ", "ꙉ": "Ꙉ", "ꙋ": "Ꙋ", "ꙍ": "Ꙍ", "ꙏ": "Ꙏ", "ꙑ": "Ꙑ", "ꙓ": "Ꙓ", "ꙕ": "Ꙕ", "ꙗ": "Ꙗ", "ꙙ": "Ꙙ", "ꙛ": "Ꙛ", "ꙝ": "Ꙝ", "ꙟ": "Ꙟ", "ꙡ": "Ꙡ", "ꙣ": "Ꙣ", "ꙥ": "Ꙥ", "ꙧ": "Ꙧ", "ꙩ": "Ꙩ", "ꙫ": "Ꙫ", "ꙭ": "Ꙭ", "ꚁ": "Ꚁ", "ꚃ": "Ꚃ", "ꚅ": "Ꚅ", "ꚇ": "Ꚇ", "ꚉ": "Ꚉ", "ꚋ": "Ꚋ", "ꚍ": "Ꚍ", "ꚏ": "Ꚏ", "ꚑ": "Ꚑ", "ꚓ": "Ꚓ", "ꚕ": "Ꚕ", "ꚗ": "Ꚗ", "ꚙ": "Ꚙ", "ꚛ": "Ꚛ", "ꜣ": "Ꜣ", "ꜥ": "Ꜥ", "ꜧ": "Ꜧ", "ꜩ": "Ꜩ", "ꜫ": "Ꜫ", "ꜭ": "Ꜭ", "ꜯ": "Ꜯ", "ꜳ": "Ꜳ", "ꜵ": "Ꜵ", "ꜷ": "Ꜷ", "ꜹ": "Ꜹ", "ꜻ": "Ꜻ", "ꜽ": "Ꜽ", "ꜿ": "Ꜿ", "ꝁ": "Ꝁ", "ꝃ": "Ꝃ", "ꝅ": "Ꝅ", "ꝇ": "Ꝇ", "ꝉ": "Ꝉ", "ꝋ": "Ꝋ", "ꝍ": "Ꝍ", "ꝏ": "Ꝏ", "ꝑ": "Ꝑ", "ꝓ": "Ꝓ", "ꝕ": "Ꝕ", "ꝗ": "Ꝗ", "ꝙ": "Ꝙ", "ꝛ": "Ꝛ", "ꝝ": "Ꝝ", "ꝟ": "Ꝟ", "ꝡ": "Ꝡ", "ꝣ": "Ꝣ", "ꝥ": "Ꝥ", "ꝧ": "Ꝧ", "ꝩ": "Ꝩ", "ꝫ": "Ꝫ", "ꝭ": "Ꝭ", "ꝯ": "Ꝯ", "ꝺ": "Ꝺ", "ꝼ": "Ꝼ", "ꝿ": "Ꝿ", "ꞁ": "Ꞁ", "ꞃ": "Ꞃ", "ꞅ": "Ꞅ", "ꞇ": "Ꞇ", "ꞌ": "Ꞌ", "ꞑ": "Ꞑ", "ꞓ": "Ꞓ", "ꞔ": "Ꞔ", "ꞗ": "Ꞗ", "ꞙ": "Ꞙ", "ꞛ": "Ꞛ", "ꞝ": "Ꞝ", "ꞟ": "Ꞟ", "ꞡ": "Ꞡ", "ꞣ": "Ꞣ", "ꞥ": "Ꞥ", "ꞧ": "Ꞧ", "ꞩ": "Ꞩ", "ꞵ": "Ꞵ", "ꞷ": "Ꞷ", "ꞹ": "Ꞹ", "ꞻ": "Ꞻ", "ꞽ": "Ꞽ", "ꞿ": "Ꞿ", "ꟁ": "Ꟁ", "ꟃ": "Ꟃ", "ꟈ": "Ꟈ", "ꟊ": "Ꟊ", "ꟑ": "Ꟑ", "ꟗ": "Ꟗ", "ꟙ": "Ꟙ", "ꟶ": "Ꟶ", "ꭓ": "Ꭓ", "ꭰ": "Ꭰ", "ꭱ": "Ꭱ", "ꭲ": "Ꭲ", "ꭳ": "Ꭳ", "ꭴ": "Ꭴ", "ꭵ": "Ꭵ", "ꭶ": "Ꭶ", "ꭷ": "Ꭷ", "ꭸ": "Ꭸ", "ꭹ": "Ꭹ", "ꭺ": "Ꭺ", "ꭻ": "Ꭻ", "ꭼ": "Ꭼ", "ꭽ": "Ꭽ", "ꭾ": "Ꭾ", "ꭿ": "Ꭿ", "ꮀ": "Ꮀ", "ꮁ": "Ꮁ", "ꮂ": "Ꮂ", "ꮃ": "Ꮃ", "ꮄ": "Ꮄ", "ꮅ": "Ꮅ", "ꮆ": "Ꮆ", "ꮇ": "Ꮇ", "ꮈ": "Ꮈ", "ꮉ": "Ꮉ", "ꮊ": "Ꮊ", "ꮋ": "Ꮋ", "ꮌ": "Ꮌ", "ꮍ": "Ꮍ", "ꮎ": "Ꮎ", "ꮏ": "Ꮏ", "ꮐ": "Ꮐ", "ꮑ": "Ꮑ", "ꮒ": "Ꮒ", "ꮓ": "Ꮓ", "ꮔ": "Ꮔ", "ꮕ": "Ꮕ", "ꮖ": "Ꮖ", "ꮗ": "Ꮗ", "ꮘ": "Ꮘ", "ꮙ": "Ꮙ", "ꮚ": "Ꮚ", "ꮛ": "Ꮛ", "ꮜ": "Ꮜ", "ꮝ": "Ꮝ", "ꮞ": "Ꮞ", "ꮟ": "Ꮟ", "ꮠ": "Ꮠ", "ꮡ": "Ꮡ", "ꮢ": "Ꮢ", "ꮣ": "Ꮣ", "ꮤ": "Ꮤ", "ꮥ": "Ꮥ", "ꮦ": "Ꮦ", "ꮧ": "Ꮧ", "ꮨ": "Ꮨ", "ꮩ": "Ꮩ", "ꮪ": "Ꮪ", "ꮫ": "Ꮫ", "ꮬ": "Ꮬ", "ꮭ": "Ꮭ", "ꮮ": "Ꮮ", "ꮯ": "Ꮯ", "ꮰ": "Ꮰ", "ꮱ": "Ꮱ", "ꮲ": "Ꮲ", "ꮳ": "Ꮳ", "ꮴ": "Ꮴ", "ꮵ": "Ꮵ", "ꮶ": "Ꮶ", "ꮷ": "Ꮷ", "ꮸ": "Ꮸ", "ꮹ": "Ꮹ", "ꮺ": "Ꮺ", "ꮻ": "Ꮻ", "ꮼ": "Ꮼ", "ꮽ": "Ꮽ", "ꮾ": "Ꮾ", "ꮿ": "Ꮿ", "ﬀ": "FF", "ﬁ": "FI", "ﬂ": "FL", "ﬃ": "FFI", "ﬄ": "FFL", "ﬅ": "ST", "ﬆ": "ST", "ﬓ": "ՄՆ", "ﬔ": "ՄԵ", "ﬕ": "ՄԻ", "ﬖ": "ՎՆ", "ﬗ": "ՄԽ", "ａ": "Ａ", "ｂ": "Ｂ", "ｃ": "Ｃ", "ｄ": "Ｄ", "ｅ": "Ｅ", "ｆ": "Ｆ", "ｇ": "Ｇ", "ｈ": "Ｈ", "ｉ": "Ｉ", "ｊ": "Ｊ", "ｋ": "Ｋ", "ｌ": "Ｌ", "ｍ": "Ｍ", "ｎ": "Ｎ", "ｏ": "Ｏ", "ｐ": "Ｐ", "ｑ": "Ｑ", "ｒ": "Ｒ", "ｓ": "Ｓ", "ｔ": "Ｔ", "ｕ": "Ｕ", "ｖ": "Ｖ", "ｗ": "Ｗ", "ｘ": "Ｘ", "ｙ": "Ｙ", "ｚ": "Ｚ", "𐐨": "𐐀", "𐐩": "𐐁", "𐐪": "𐐂", "𐐫": "𐐃", "𐐬": "𐐄", "𐐭": "𐐅", "𐐮": "𐐆", "𐐯": "𐐇", "𐐰": "𐐈", "𐐱": "𐐉", "𐐲": "𐐊", "𐐳": "𐐋", "𐐴": "𐐌", "𐐵": "𐐍", "𐐶": "𐐎", "𐐷": "𐐏", "𐐸": "𐐐", "𐐹": "𐐑", "𐐺": "𐐒", "𐐻": "𐐓", "𐐼": "𐐔", "𐐽": "𐐕", "𐐾": "𐐖", "𐐿": "𐐗", "𐑀": "𐐘", "𐑁": "𐐙", "𐑂": "𐐚", "𐑃": "𐐛", "𐑄": "𐐜", "𐑅": "𐐝", "𐑆": "𐐞", "𐑇": "𐐟", "𐑈": "𐐠", "𐑉": "𐐡", "𐑊": "𐐢", "𐑋": "𐐣", "𐑌": "𐐤", "𐑍": "𐐥", "𐑎": "𐐦", "𐑏": "𐐧", "𐓘": "𐒰", "𐓙": "𐒱", "𐓚": "𐒲", "𐓛": "𐒳", "𐓜": "𐒴", "𐓝": "𐒵", "𐓞": "𐒶", "𐓟": "𐒷", "𐓠": "𐒸", "𐓡": "𐒹", "𐓢": "𐒺", "𐓣": "𐒻", "𐓤": "𐒼", "𐓥": "𐒽", "𐓦": "𐒾", "𐓧": "𐒿", "𐓨": "𐓀", "𐓩": "𐓁", "𐓪": "𐓂", "𐓫": "𐓃", "𐓬": "𐓄", "𐓭": "𐓅", "𐓮": "𐓆", "𐓯": "𐓇", "𐓰": "𐓈", "𐓱": "𐓉", "𐓲": "𐓊", "𐓳": "𐓋", "𐓴": "𐓌", "𐓵": "𐓍", "𐓶": "𐓎", "𐓷": "𐓏", "𐓸": "𐓐", "𐓹": "𐓑", "𐓺": "𐓒", "𐓻": "𐓓", "𐖗": "𐕰", "𐖘": "𐕱", "𐖙": "𐕲", "𐖚": "𐕳", "𐖛": "𐕴", "𐖜": "𐕵", "𐖝": "𐕶", "𐖞": "𐕷", "𐖟": "𐕸", "𐖠": "𐕹", "𐖡": "𐕺", "𐖣": "𐕼", "𐖤": "𐕽", "𐖥": "𐕾", "𐖦": "𐕿", "𐖧": "𐖀", "𐖨": "𐖁", "𐖩": "𐖂", "𐖪": "𐖃", "𐖫": "𐖄", "𐖬": "𐖅", "𐖭": "𐖆", "𐖮": "𐖇", "𐖯": "𐖈", "𐖰": "𐖉", "𐖱": "𐖊", "𐖳": "𐖌", "𐖴": "𐖍", "𐖵": "𐖎", "𐖶": "𐖏", "𐖷": "𐖐", "𐖸": "𐖑", "𐖹": "𐖒", "𐖻": "𐖔", "𐖼": "𐖕", "𐳀": "𐲀", "𐳁": "𐲁", "𐳂": "𐲂", "𐳃": "𐲃", "𐳄": "𐲄", "𐳅": "𐲅", "𐳆": "𐲆", "𐳇": "𐲇", "𐳈": "𐲈", "𐳉": "𐲉", "𐳊": "𐲊", "𐳋": "𐲋", "𐳌": "𐲌", "𐳍": "𐲍", "𐳎": "𐲎", "𐳏": "𐲏", "𐳐": "𐲐", "𐳑": "𐲑", "𐳒": "𐲒", "𐳓": "𐲓", "𐳔": "𐲔", "𐳕": "𐲕", "𐳖": "𐲖", "𐳗": "𐲗", "𐳘": "𐲘", "𐳙": "𐲙", "𐳚": "𐲚", "𐳛": "𐲛", "𐳜": "𐲜", "𐳝": "𐲝", "𐳞": "𐲞", "𐳟": "𐲟", "𐳠": "𐲠", "𐳡": "𐲡", "𐳢": "𐲢", "𐳣": "𐲣", "𐳤": "𐲤", "𐳥": "𐲥", "𐳦": "𐲦", "𐳧": "𐲧", "𐳨": "𐲨", "𐳩": "𐲩", "𐳪": "𐲪", "𐳫": "𐲫", "𐳬": "𐲬", "𐳭": "𐲭", "𐳮": "𐲮", "𐳯": "𐲯", "𐳰": "𐲰", "𐳱": "𐲱", "𐳲": "𐲲", "𑣀": "𑢠", "𑣁": "𑢡", "𑣂": "𑢢", "𑣃": "𑢣", "𑣄": "𑢤", "𑣅": "𑢥", "𑣆": "𑢦", "𑣇": "𑢧", "𑣈": "𑢨", "𑣉": "𑢩", "𑣊": "𑢪", "𑣋": "𑢫", "𑣌": "𑢬", "𑣍": "𑢭", "𑣎": "𑢮", "𑣏": "𑢯", "𑣐": "𑢰", "𑣑": "𑢱", "𑣒": "𑢲", "𑣓": "𑢳", "𑣔": "𑢴", "𑣕": "𑢵", "𑣖": "𑢶", "𑣗": "𑢷", "𑣘": "𑢸", "𑣙": "𑢹", "𑣚": "𑢺", "𑣛": "𑢻", "𑣜": "𑢼", "𑣝": "𑢽", "𑣞": "𑢾", "𑣟": "𑢿", "𖹠": "𖹀", "𖹡": "𖹁", "𖹢": "𖹂", "𖹣": "𖹃", "𖹤": "𖹄", "𖹥": "𖹅", "𖹦": "𖹆", "𖹧": "𖹇", "𖹨": "𖹈", "𖹩": "𖹉", "𖹪": "𖹊", "𖹫": "𖹋", "𖹬": "𖹌", "𖹭": "𖹍", "𖹮": "𖹎", "𖹯": "𖹏", "𖹰": "𖹐", "𖹱": "𖹑", "𖹲": "𖹒", "𖹳": "𖹓", "𖹴": "𖹔", "𖹵": "𖹕", "𖹶": "𖹖", "𖹷": "𖹗", "𖹸": "𖹘", "𖹹": "𖹙", "𖹺": "𖹚", "𖹻": "𖹛", "𖹼": "𖹜", "𖹽": "𖹝", "𖹾": "𖹞", "𖹿": "𖹟", "𞤢": "𞤀", "𞤣": "𞤁", "𞤤": "𞤂", "𞤥": "𞤃", "𞤦": "𞤄", "𞤧": "𞤅", "𞤨": "𞤆", "𞤩": "𞤇", "𞤪": "𞤈", "𞤫": "𞤉", "𞤬": "𞤊", "𞤭": "𞤋", "𞤮": "𞤌", "𞤯": "𞤍", "𞤰": "𞤎", "𞤱": "𞤏", "𞤲": "𞤐", "𞤳": "𞤑", "𞤴": "𞤒", "𞤵": "𞤓", "𞤶": "𞤔", "𞤷": "𞤕", "𞤸": "𞤖", "𞤹": "𞤗", "𞤺": "𞤘", "𞤻": "𞤙", "𞤼": "𞤚", "𞤽": "𞤛", "𞤾": "𞤜", "𞤿": "𞤝", "𞥀": "𞤞", "𞥁": "𞤟", "𞥂": "𞤠", "𞥃": "𞤡"}' AS JSONB) ->> letter, letter), '' ORDER BY place)
    FROM UNNEST(STRING_TO_ARRAY(business_key, NULL)) WITH ORDINALITY AS letters (letter, place)
$$;
CREATE FUNCTION dvflow.upper_key(business_key text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (octet_length(business_key) = length(business_key)) THEN (upper((business_key COLLATE "C")) COLLATE "default") ELSE dvflow.upper_letters(business_key) END;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE dvflow.alerts (
    source text NOT NULL,
    channel text NOT NULL,
    kind text NOT NULL,
    finding text NOT NULL,
    sent_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.arrivals (
    source text NOT NULL,
    arrival_id bigint NOT NULL,
    path text NOT NULL,
    status text NOT NULL,
    run_id text NOT NULL,
    seen_at timestamp without time zone NOT NULL,
    signature text,
    digest text,
    applied_timestamp timestamp without time zone,
    delivery_id bigint,
    reason text,
    held_under text
);
CREATE TABLE dvflow.consumed (
    unit_id text NOT NULL,
    delivery_id bigint NOT NULL,
    load_number bigint NOT NULL
);
CREATE TABLE dvflow.dedups (
    name text NOT NULL,
    version text NOT NULL,
    fingerprint text NOT NULL,
    rows_seen bigint NOT NULL,
    raw_rows bigint NOT NULL,
    refreshes bigint NOT NULL,
    declared_seam timestamp without time zone,
    seam timestamp without time zone,
    as_of timestamp without time zone,
    covered_to timestamp without time zone,
    frontier timestamp without time zone,
    finished_at timestamp without time zone,
    refresh_mode text,
    state text
);
CREATE TABLE dvflow.deliveries (
    source text NOT NULL,
    delivery_id bigint NOT NULL,
    origin_id bigint NOT NULL,
    kind text NOT NULL,
    path text,
    digest text,
    applied_from timestamp without time zone,
    applied_to timestamp without time zone,
    rows_read bigint NOT NULL,
    rows_accepted bigint NOT NULL,
    rows_trapped bigint NOT NULL,
    header text,
    distinct_keys text,
    reason text,
    load_id text NOT NULL,
    run_id text NOT NULL,
    user_id text NOT NULL,
    landed_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.deployments (
    source text NOT NULL,
    revision bigint NOT NULL,
    fingerprint text NOT NULL,
    definition text NOT NULL,
    deployed_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.format (
    format_version bigint NOT NULL,
    hashing text NOT NULL
);
CREATE TABLE dvflow.gaps (
    source text NOT NULL,
    applied_to timestamp without time zone NOT NULL,
    last_delivery_id bigint NOT NULL,
    recalled_by text NOT NULL,
    reason text NOT NULL,
    noted_at timestamp without time zone NOT NULL
);
CREATE TABLE dvflow.loads (
    unit_id text NOT NULL,
    load_number bigint NOT NULL,
    target text NOT NULL,
    load_id text NOT NULL,
    run_id text NOT NULL,
    load_timestamp timestamp without time zone NOT NULL,
    finished_at timestamp without time zone NOT NULL,
    deliveries bigint NOT NULL,
    rows_read bigint NOT NULL,
    rows_inserted bigint NOT NULL,
    query_id text
);
CREATE TABLE dvflow.refreshes (
    name text NOT NULL,
    fingerprint text NOT NULL,
    marks text,
    written_to timestamp without time zone
);
CREATE TABLE dvflow.settlements (
    source text NOT NULL,
    reject_id text NOT NULL,
    delivery_id bigint NOT NULL
);
CREATE TABLE dvflow.snapshots (
    source text NOT NULL,
    delivery_id bigint NOT NULL,
    applied_timestamp timestamp without time zone NOT NULL,
    is_complete boolean NOT NULL
);
CREATE TABLE dvflow.turns (
    target text NOT NULL,
    turn bigint NOT NULL
);
CREATE TABLE errors.rej_customers (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    id text,
    name text
);
CREATE VIEW errors.err_customers_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.id,
    r.name
   FROM ((((errors.rej_customers r
     JOIN dvflow.deliveries o ON (((o.source = 'customers'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'customers'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'customers'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'customers'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_customers AS
 SELECT err_customers_history.dv_reject_id,
    err_customers_history.error_code,
    err_customers_history.error_reason,
    err_customers_history.dv_applied_timestamp,
    err_customers_history.dv_path,
    err_customers_history.dv_delivery_id,
    err_customers_history.dv_origin_id,
    err_customers_history.dv_row_number,
    err_customers_history.dv_surplus,
    err_customers_history.id,
    err_customers_history.name
   FROM errors.err_customers_history
  WHERE (err_customers_history.dv_outcome = 'open'::text);
CREATE TABLE errors.rej_towns (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    town text,
    mayor text,
    river text
);
CREATE VIEW errors.err_towns_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.town,
    r.mayor,
    r.river
   FROM ((((errors.rej_towns r
     JOIN dvflow.deliveries o ON (((o.source = 'towns'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'towns'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'towns'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'towns'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_towns AS
 SELECT err_towns_history.dv_reject_id,
    err_towns_history.error_code,
    err_towns_history.error_reason,
    err_towns_history.dv_applied_timestamp,
    err_towns_history.dv_path,
    err_towns_history.dv_delivery_id,
    err_towns_history.dv_origin_id,
    err_towns_history.dv_row_number,
    err_towns_history.dv_surplus,
    err_towns_history.town,
    err_towns_history.mayor,
    err_towns_history.river
   FROM errors.err_towns_history
  WHERE (err_towns_history.dv_outcome = 'open'::text);
CREATE TABLE errors.rej_visits (
    dv_reject_id text NOT NULL,
    error_code text NOT NULL,
    error_reason text NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_surplus text,
    id text,
    place text,
    seen_at text
);
CREATE VIEW errors.err_visits_history AS
 SELECT r.dv_reject_id,
    r.error_code,
    r.error_reason,
    r.dv_applied_timestamp,
    o.path AS dv_path,
    r.dv_delivery_id,
    r.dv_origin_id,
    r.dv_row_number,
    r.dv_surplus,
        CASE COALESCE(s.kind, x.kind)
            WHEN 'resubmission'::text THEN 'resubmitted'::text
            WHEN 'confirmation'::text THEN 'confirmed'::text
            WHEN 'dismissal'::text THEN 'dismissed'::text
            WHEN 'retraction'::text THEN 'retracted'::text
            ELSE 'open'::text
        END AS dv_outcome,
    COALESCE(s.reason, x.reason) AS dv_outcome_reason,
    COALESCE(s.landed_at, x.landed_at) AS dv_outcome_timestamp,
    r.id,
    r.place,
    r.seen_at
   FROM ((((errors.rej_visits r
     JOIN dvflow.deliveries o ON (((o.source = 'visits'::text) AND (o.delivery_id = r.dv_delivery_id))))
     LEFT JOIN dvflow.settlements e ON (((e.source = 'visits'::text) AND (e.reject_id = r.dv_reject_id))))
     LEFT JOIN dvflow.deliveries s ON (((s.source = 'visits'::text) AND (s.delivery_id = e.delivery_id))))
     LEFT JOIN dvflow.deliveries x ON (((x.source = 'visits'::text) AND (x.origin_id = r.dv_origin_id) AND (x.kind = 'retraction'::text))));
CREATE VIEW errors.err_visits AS
 SELECT err_visits_history.dv_reject_id,
    err_visits_history.error_code,
    err_visits_history.error_reason,
    err_visits_history.dv_applied_timestamp,
    err_visits_history.dv_path,
    err_visits_history.dv_delivery_id,
    err_visits_history.dv_origin_id,
    err_visits_history.dv_row_number,
    err_visits_history.dv_surplus,
    err_visits_history.id,
    err_visits_history.place,
    err_visits_history.seen_at
   FROM errors.err_visits_history
  WHERE (err_visits_history.dv_outcome = 'open'::text);
CREATE TABLE landing.customers (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    id text,
    name text
);
CREATE TABLE landing.towns (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    town text,
    mayor text,
    river text
);
CREATE TABLE landing.visits (
    dv_delivery_id bigint NOT NULL,
    dv_origin_id bigint NOT NULL,
    dv_row_number bigint NOT NULL,
    dv_applied_timestamp timestamp without time zone,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_is_trapped boolean NOT NULL,
    dv_recordsource text NOT NULL,
    dv_task_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_unmapped text,
    id text,
    place text,
    seen_at timestamp without time zone
);
CREATE VIEW staging.load_process AS
 SELECT loads.load_timestamp AS process_start_date,
    loads.unit_id AS process_name,
    loads.target,
    loads.run_id,
    loads.rows_inserted
   FROM dvflow.loads;
CREATE VIEW staging.stg_crm_customers AS
 SELECT customers.id,
    customers.name,
    customers.dv_applied_timestamp,
    customers.dv_load_timestamp,
    customers.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    customers.dv_task_id,
    'N/A'::text AS dv_jira_id,
    customers.dv_user_id,
    customers.dv_delivery_id,
    customers.dv_origin_id,
    customers.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(customers.id, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(customers.id, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1(rtrim(COALESCE(replace(btrim(customers.name, ' '::text), '|'::text, '|_'::text), ''::text), '|'::text)) AS dv_hashdiff_sat_profile
   FROM landing.customers
  WHERE (NOT customers.dv_is_trapped);
CREATE VIEW staging.stg_crm_towns AS
 SELECT towns.town,
    towns.mayor,
    towns.river,
    towns.dv_applied_timestamp,
    towns.dv_load_timestamp,
    towns.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    towns.dv_task_id,
    'N/A'::text AS dv_jira_id,
    towns.dv_user_id,
    towns.dv_delivery_id,
    towns.dv_origin_id,
    towns.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(towns.town, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_town,
    COALESCE(dvflow.upper_key(btrim(towns.town, ' '::text)), '-1'::text) AS dv_key_hub_town_1,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(towns.mayor, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(towns.mayor, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1((((('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(towns.town, ' '::text)), '-1'::text), '|'::text, '|_'::text)) || '||'::text) || 'DEFAULT||'::text) || replace(COALESCE(dvflow.upper_key(btrim(towns.mayor, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_lnk_mayor,
    dvflow.sha1(rtrim(COALESCE(replace(btrim(towns.river, ' '::text), '|'::text, '|_'::text), ''::text), '|'::text)) AS dv_hashdiff_sat_town
   FROM landing.towns
  WHERE (NOT towns.dv_is_trapped);
CREATE VIEW staging.stg_crm_visits AS
 SELECT visits.id,
    visits.place,
    visits.seen_at,
    visits.dv_applied_timestamp,
    visits.dv_load_timestamp,
    visits.dv_recordsource,
    'default'::text AS dv_tenant_id,
    'default'::text AS dv_collisioncode,
    visits.dv_task_id,
    'N/A'::text AS dv_jira_id,
    visits.dv_user_id,
    visits.dv_delivery_id,
    visits.dv_origin_id,
    visits.dv_row_number,
    dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(visits.id, ' '::text)), '-1'::text), '|'::text, '|_'::text))) AS dv_hashkey_hub_customer,
    COALESCE(dvflow.upper_key(btrim(visits.id, ' '::text)), '-1'::text) AS dv_key_hub_customer_1,
    dvflow.sha1(rtrim(COALESCE(replace(btrim(visits.place, ' '::text), '|'::text, '|_'::text), ''::text), '|'::text)) AS dv_hashdiff_sat_visit
   FROM landing.visits
  WHERE (NOT visits.dv_is_trapped);
CREATE VIEW staging.trp_crm_towns AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.town IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.town, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_town,
        CASE
            WHEN ((trapped.mayor IS NOT NULL) AND (NOT trapped.dv_unreadable_1)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.mayor, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_customer,
        CASE
            WHEN (((trapped.town IS NOT NULL) OR (trapped.mayor IS NOT NULL)) AND (trapped.town IS NOT NULL) AND (NOT trapped.dv_unreadable_0) AND (NOT trapped.dv_unreadable_1)) THEN dvflow.sha1((((('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.town, ' '::text)), '-1'::text), '|'::text, '|_'::text)) || '||'::text) || 'DEFAULT||'::text) || replace(COALESCE(dvflow.upper_key(btrim(trapped.mayor, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_lnk_mayor
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.town,
            ((l.town IS NULL) AND (COALESCE(btrim(r.town, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0,
            l.mayor,
            ((l.mayor IS NULL) AND (COALESCE(btrim(r.mayor, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_1
           FROM (errors.rej_towns r
             JOIN landing.towns l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE TABLE vault.sat_town_status (
    dv_hashkey_hub_town bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    dv_status text
);
CREATE VIEW staging.stg_st_crm_towns_hub_town AS
 WITH dv_consumed AS (
         SELECT c.delivery_id,
            (c.load_number > l.load_number) AS is_claimed
           FROM (dvflow.consumed c
             CROSS JOIN ( SELECT COALESCE(max(loads.load_number), (0)::bigint) AS load_number
                   FROM dvflow.loads
                  WHERE (loads.unit_id = 'sat_town_status'::text)) l)
          WHERE (c.unit_id = 'sat_town_status'::text)
        ), dv_known AS (
         SELECT d.delivery_id,
            d.origin_id,
            d.kind,
            d.applied_from,
            d.applied_to,
            COALESCE(c.is_claimed, true) AS is_new
           FROM ((dvflow.deliveries d
             LEFT JOIN dv_consumed c ON ((c.delivery_id = d.delivery_id)))
             CROSS JOIN ( SELECT count(*) AS claims
                   FROM dv_consumed
                  WHERE dv_consumed.is_claimed) n)
          WHERE ((d.source = 'towns'::text) AND ((c.delivery_id IS NOT NULL) OR (n.claims = 0)))
        ), dv_standing AS (
         SELECT dv_known.delivery_id,
            dv_known.origin_id,
            dv_known.kind,
            dv_known.applied_from,
            dv_known.applied_to,
            dv_known.is_new
           FROM dv_known
          WHERE (NOT (dv_known.origin_id IN ( SELECT dv_known_1.origin_id
                   FROM dv_known dv_known_1
                  WHERE (dv_known_1.kind = 'retraction'::text))))
        ), dv_bounds AS (
         SELECT
                CASE
                    WHEN (g.applied_to >= n.applied_from) THEN (g.applied_to + ((1)::double precision * '00:00:00.000001'::interval))
                    ELSE n.applied_from
                END AS since,
            g.applied_to AS gap,
            COALESCE(g.last_delivery_id, (0)::bigint) AS last_before_gap
           FROM (( SELECT min(dv_known.applied_from) AS applied_from
                   FROM dv_known
                  WHERE dv_known.is_new) n
             CROSS JOIN ( SELECT max(gaps.applied_to) AS applied_to,
                    max(gaps.last_delivery_id) AS last_delivery_id
                   FROM dvflow.gaps
                  WHERE (gaps.source = 'towns'::text)) g)
        ), dv_live AS (
         SELECT s.delivery_id,
            s.origin_id,
            s.kind,
            s.applied_from,
            s.applied_to,
            s.is_new
           FROM (dv_standing s
             CROSS JOIN dv_bounds b)
          WHERE (s.applied_to >= b.since)
        ), dv_telling AS (
         SELECT l.delivery_id
           FROM (dv_live l
             LEFT JOIN dv_known r ON (((r.kind = 'replay'::text) AND (r.origin_id = l.origin_id) AND (r.delivery_id > l.delivery_id))))
          WHERE (r.delivery_id IS NULL)
        ), dv_snapshots AS (
         SELECT ranked.dv_applied_timestamp,
            ranked.dv_delivery_id,
            ranked.dv_delivery_id AS dv_claim,
            ranked.is_complete
           FROM ( SELECT s.applied_timestamp AS dv_applied_timestamp,
                    s.delivery_id AS dv_delivery_id,
                    s.is_complete,
                    row_number() OVER (PARTITION BY s.applied_timestamp ORDER BY s.delivery_id DESC) AS dv_rank
                   FROM ((dvflow.snapshots s
                     JOIN dv_live l ON ((l.delivery_id = s.delivery_id)))
                     CROSS JOIN dv_bounds b)
                  WHERE ((s.source = 'towns'::text) AND (s.applied_timestamp >= b.since))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_rows AS (
         SELECT s.dv_hashkey_hub_town,
            s.dv_applied_timestamp,
            s.dv_delivery_id,
            s.dv_origin_id,
            s.dv_row_number,
            s.dv_recordsource,
            s.dv_origin_id AS dv_claim
           FROM (staging.stg_crm_towns s
             JOIN dv_snapshots n ON (((n.dv_applied_timestamp = s.dv_applied_timestamp) AND (n.dv_delivery_id = s.dv_origin_id))))
          WHERE ((s.dv_delivery_id IN ( SELECT dv_telling.delivery_id
                   FROM dv_telling)) AND (s.dv_applied_timestamp >= ( SELECT dv_bounds.since
                   FROM dv_bounds)))
        ), dv_stored AS (
         SELECT ranked.dv_hashkey_hub_town,
            ranked.dv_status,
            ranked.dv_applied_timestamp,
            ranked.dv_hashdiff,
            ranked.dv_is_void,
            ranked.dv_delivery_id,
            ranked.dv_is_baseline,
            ranked.dv_rank
           FROM ( SELECT v.dv_hashkey_hub_town,
                    v.dv_status,
                    v.dv_applied_timestamp,
                    v.dv_hashdiff,
                    v.dv_is_void,
                    v.dv_delivery_id,
                    (v.dv_applied_timestamp < b.since) AS dv_is_baseline,
                    row_number() OVER (PARTITION BY v.dv_hashkey_hub_town,
                        CASE
                            WHEN (v.dv_applied_timestamp >= b.since) THEN v.dv_applied_timestamp
                            ELSE NULL::timestamp without time zone
                        END ORDER BY v.dv_applied_timestamp DESC, v.dv_load_timestamp DESC) AS dv_rank
                   FROM (vault.sat_town_status v
                     CROSS JOIN dv_bounds b)
                  WHERE ((v.dv_sid > 0) AND (b.since IS NOT NULL))) ranked
          WHERE (ranked.dv_rank = 1)
        ), dv_open_rejects AS (
         SELECT r.dv_hashkey_hub_town,
            r.dv_applied_timestamp,
            r.dv_origin_id
           FROM staging.trp_crm_towns r
          WHERE ((r.dv_delivery_id IN ( SELECT dv_live.delivery_id
                   FROM dv_live)) AND (NOT (EXISTS ( SELECT 1
                   FROM (dvflow.settlements e
                     JOIN dv_known k ON ((k.delivery_id = e.delivery_id)))
                  WHERE ((e.source = 'towns'::text) AND (e.reject_id = r.dv_reject_id))))))
        ), dv_traps AS (
         SELECT r.dv_hashkey_hub_town,
            COALESCE(r.dv_applied_timestamp, o.dv_applied_timestamp) AS dv_applied_timestamp,
            r.dv_origin_id AS dv_claim
           FROM (dv_open_rejects r
             LEFT JOIN ( SELECT DISTINCT stg_crm_towns.dv_origin_id,
                    stg_crm_towns.dv_applied_timestamp
                   FROM staging.stg_crm_towns
                  WHERE (stg_crm_towns.dv_delivery_id IN ( SELECT dv_live.delivery_id
                           FROM dv_live
                          WHERE (dv_live.origin_id IN ( SELECT dv_open_rejects.dv_origin_id
                                   FROM dv_open_rejects
                                  WHERE (dv_open_rejects.dv_applied_timestamp IS NULL)))))) o ON (((o.dv_origin_id = r.dv_origin_id) AND (r.dv_applied_timestamp IS NULL))))
        ), dv_present AS (
         SELECT dv_rows.dv_hashkey_hub_town,
            dv_rows.dv_applied_timestamp,
            max(dv_rows.dv_delivery_id) AS dv_delivery_id,
            max(dv_rows.dv_recordsource) AS dv_recordsource
           FROM dv_rows
          GROUP BY dv_rows.dv_hashkey_hub_town, dv_rows.dv_applied_timestamp
        ), dv_absent AS (
         SELECT k.dv_hashkey_hub_town,
            n.dv_applied_timestamp,
            n.dv_delivery_id,
            'crm.towns'::text AS dv_recordsource
           FROM (((( SELECT seen.dv_hashkey_hub_town,
                    min(seen.dv_applied_timestamp) AS dv_first_seen
                   FROM ( SELECT dv_present.dv_hashkey_hub_town,
                            dv_present.dv_applied_timestamp
                           FROM dv_present
                        UNION ALL
                         SELECT dv_stored.dv_hashkey_hub_town,
                            dv_stored.dv_applied_timestamp
                           FROM dv_stored
                          WHERE (dv_stored.dv_is_baseline AND (dv_stored.dv_status = 'I'::text))) seen
                  GROUP BY seen.dv_hashkey_hub_town) k
             JOIN ( SELECT c.dv_applied_timestamp,
                    c.dv_delivery_id,
                    c.dv_claim,
                    c.is_complete
                   FROM dv_snapshots c
                  WHERE (c.is_complete AND (NOT (EXISTS ( SELECT 1
                           FROM dv_traps x_1
                          WHERE ((x_1.dv_hashkey_hub_town IS NULL) AND (x_1.dv_applied_timestamp = c.dv_applied_timestamp) AND (x_1.dv_claim = c.dv_claim))))))) n ON ((n.dv_applied_timestamp > k.dv_first_seen)))
             LEFT JOIN dv_present p ON (((p.dv_hashkey_hub_town = k.dv_hashkey_hub_town) AND (p.dv_applied_timestamp = n.dv_applied_timestamp))))
             LEFT JOIN dv_traps x ON (((x.dv_hashkey_hub_town = k.dv_hashkey_hub_town) AND (x.dv_applied_timestamp = n.dv_applied_timestamp) AND (x.dv_claim = n.dv_claim))))
          WHERE ((p.dv_hashkey_hub_town IS NULL) AND (x.dv_claim IS NULL))
        )
 SELECT p.dv_hashkey_hub_town,
    p.dv_applied_timestamp,
    p.dv_delivery_id,
    p.dv_recordsource,
    dvflow.sha1('I'::text) AS dv_hashdiff,
    'I'::text AS dv_status
   FROM dv_present p
UNION ALL
 SELECT a.dv_hashkey_hub_town,
    a.dv_applied_timestamp,
    a.dv_delivery_id,
    a.dv_recordsource,
    dvflow.sha1('D'::text) AS dv_hashdiff,
    'D'::text AS dv_status
   FROM dv_absent a;
CREATE VIEW staging.trp_crm_customers AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.id IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.id, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_customer
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.id,
            ((l.id IS NULL) AND (COALESCE(btrim(r.id, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0
           FROM (errors.rej_customers r
             JOIN landing.customers l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE VIEW staging.trp_crm_visits AS
 SELECT trapped.dv_reject_id,
    trapped.dv_delivery_id,
    trapped.dv_origin_id,
    trapped.dv_applied_timestamp,
        CASE
            WHEN ((trapped.id IS NOT NULL) AND (NOT trapped.dv_unreadable_0)) THEN dvflow.sha1(('DEFAULT||'::text || replace(COALESCE(dvflow.upper_key(btrim(trapped.id, ' '::text)), '-1'::text), '|'::text, '|_'::text)))
            ELSE NULL::bytea
        END AS dv_hashkey_hub_customer
   FROM ( SELECT r.dv_reject_id,
            r.dv_delivery_id,
            r.dv_origin_id,
            r.dv_applied_timestamp,
            l.id,
            ((l.id IS NULL) AND (COALESCE(btrim(r.id, ' '::text), ''::text) <> ''::text)) AS dv_unreadable_0
           FROM (errors.rej_visits r
             JOIN landing.visits l ON (((l.dv_delivery_id = r.dv_delivery_id) AND (l.dv_row_number = r.dv_row_number))))
          WHERE l.dv_is_trapped) trapped;
CREATE TABLE vault.hub_customer (
    dv_hashkey_hub_customer bytea NOT NULL,
    customer_id text NOT NULL,
    dv_collisioncode text NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE TABLE vault.hub_town (
    dv_hashkey_hub_town bytea NOT NULL,
    town_id text NOT NULL,
    dv_collisioncode text NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE TABLE vault.lnk_mayor (
    dv_hashkey_lnk_mayor bytea NOT NULL,
    dv_hashkey_hub_town bytea NOT NULL,
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint
);
CREATE TABLE vault.sat_profile (
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    name text
);
CREATE TABLE vault.sat_town (
    dv_hashkey_hub_town bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    river text
);
CREATE TABLE vault.sat_visit (
    dv_hashkey_hub_customer bytea NOT NULL,
    dv_hashdiff bytea NOT NULL,
    dv_sid bigint NOT NULL,
    dv_is_void boolean NOT NULL,
    dv_applied_timestamp timestamp without time zone NOT NULL,
    dv_load_timestamp timestamp without time zone NOT NULL,
    dv_recordsource text NOT NULL,
    dv_tenant_id text NOT NULL,
    dv_task_id text NOT NULL,
    dv_jira_id text NOT NULL,
    dv_user_id text NOT NULL,
    dv_delivery_id bigint,
    place text
);
CREATE VIEW vault.vh_sat_profile AS
 WITH dv_in_force AS (
         SELECT sat_profile.dv_hashkey_hub_customer,
            sat_profile.dv_applied_timestamp,
            sat_profile.dv_load_timestamp,
            sat_profile.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_profile.dv_hashkey_hub_customer, sat_profile.dv_applied_timestamp ORDER BY sat_profile.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_profile
          WHERE (sat_profile.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_customer,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_customer ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_customer,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_customer ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_customer,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.name
   FROM (vault.sat_profile s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_profile AS
 SELECT vh_sat_profile.dv_hashkey_hub_customer,
    vh_sat_profile.dv_hashdiff,
    vh_sat_profile.dv_sid,
    vh_sat_profile.dv_is_void,
    vh_sat_profile.dv_applied_timestamp,
    vh_sat_profile.dv_load_timestamp,
    vh_sat_profile.dv_recordsource,
    vh_sat_profile.dv_tenant_id,
    vh_sat_profile.dv_task_id,
    vh_sat_profile.dv_jira_id,
    vh_sat_profile.dv_user_id,
    vh_sat_profile.dv_delivery_id,
    vh_sat_profile.dv_applied_timestamp_end,
    vh_sat_profile.dv_currentflag,
    vh_sat_profile.name
   FROM vault.vh_sat_profile
  WHERE (vh_sat_profile.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_town AS
 WITH dv_in_force AS (
         SELECT sat_town.dv_hashkey_hub_town,
            sat_town.dv_applied_timestamp,
            sat_town.dv_load_timestamp,
            sat_town.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_town.dv_hashkey_hub_town, sat_town.dv_applied_timestamp ORDER BY sat_town.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_town
          WHERE (sat_town.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_town,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_town ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_town,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_town ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_town,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.river
   FROM (vault.sat_town s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_town = s.dv_hashkey_hub_town) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_town AS
 SELECT vh_sat_town.dv_hashkey_hub_town,
    vh_sat_town.dv_hashdiff,
    vh_sat_town.dv_sid,
    vh_sat_town.dv_is_void,
    vh_sat_town.dv_applied_timestamp,
    vh_sat_town.dv_load_timestamp,
    vh_sat_town.dv_recordsource,
    vh_sat_town.dv_tenant_id,
    vh_sat_town.dv_task_id,
    vh_sat_town.dv_jira_id,
    vh_sat_town.dv_user_id,
    vh_sat_town.dv_delivery_id,
    vh_sat_town.dv_applied_timestamp_end,
    vh_sat_town.dv_currentflag,
    vh_sat_town.river
   FROM vault.vh_sat_town
  WHERE (vh_sat_town.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_town_status AS
 WITH dv_in_force AS (
         SELECT sat_town_status.dv_hashkey_hub_town,
            sat_town_status.dv_applied_timestamp,
            sat_town_status.dv_load_timestamp,
            sat_town_status.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_town_status.dv_hashkey_hub_town, sat_town_status.dv_applied_timestamp ORDER BY sat_town_status.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_town_status
          WHERE (sat_town_status.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_town,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_town ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_town,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_town ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_town,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.dv_status
   FROM (vault.sat_town_status s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_town = s.dv_hashkey_hub_town) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_town_status AS
 SELECT vh_sat_town_status.dv_hashkey_hub_town,
    vh_sat_town_status.dv_hashdiff,
    vh_sat_town_status.dv_sid,
    vh_sat_town_status.dv_is_void,
    vh_sat_town_status.dv_applied_timestamp,
    vh_sat_town_status.dv_load_timestamp,
    vh_sat_town_status.dv_recordsource,
    vh_sat_town_status.dv_tenant_id,
    vh_sat_town_status.dv_task_id,
    vh_sat_town_status.dv_jira_id,
    vh_sat_town_status.dv_user_id,
    vh_sat_town_status.dv_delivery_id,
    vh_sat_town_status.dv_applied_timestamp_end,
    vh_sat_town_status.dv_currentflag,
    vh_sat_town_status.dv_status
   FROM vault.vh_sat_town_status
  WHERE (vh_sat_town_status.dv_currentflag = 1);
CREATE VIEW vault.vh_sat_visit AS
 WITH dv_in_force AS (
         SELECT sat_visit.dv_hashkey_hub_customer,
            sat_visit.dv_applied_timestamp,
            sat_visit.dv_load_timestamp,
            sat_visit.dv_hashdiff,
            row_number() OVER (PARTITION BY sat_visit.dv_hashkey_hub_customer, sat_visit.dv_applied_timestamp ORDER BY sat_visit.dv_load_timestamp DESC) AS dv_rank
           FROM vault.sat_visit
          WHERE (sat_visit.dv_sid > 0)
        ), dv_compared AS (
         SELECT f.dv_hashkey_hub_customer,
            f.dv_applied_timestamp,
            f.dv_load_timestamp,
            f.dv_hashdiff,
            f.dv_rank,
            lag(f.dv_hashdiff) OVER (PARTITION BY f.dv_hashkey_hub_customer ORDER BY f.dv_applied_timestamp) AS dv_hashdiff_before
           FROM dv_in_force f
          WHERE (f.dv_rank = 1)
        ), dv_intervals AS (
         SELECT c.dv_hashkey_hub_customer,
            c.dv_applied_timestamp,
            c.dv_load_timestamp,
            c.dv_hashdiff,
            c.dv_rank,
            c.dv_hashdiff_before,
            lead(c.dv_applied_timestamp) OVER (PARTITION BY c.dv_hashkey_hub_customer ORDER BY c.dv_applied_timestamp) AS dv_next
           FROM dv_compared c
          WHERE ((c.dv_hashdiff_before IS NULL) OR (c.dv_hashdiff_before <> c.dv_hashdiff))
        )
 SELECT s.dv_hashkey_hub_customer,
    s.dv_hashdiff,
    s.dv_sid,
    s.dv_is_void,
    s.dv_applied_timestamp,
    s.dv_load_timestamp,
    s.dv_recordsource,
    s.dv_tenant_id,
    s.dv_task_id,
    s.dv_jira_id,
    s.dv_user_id,
    s.dv_delivery_id,
    COALESCE(i.dv_next, '9999-12-31 00:00:00'::timestamp without time zone) AS dv_applied_timestamp_end,
        CASE
            WHEN (i.dv_next IS NULL) THEN 1
            ELSE 0
        END AS dv_currentflag,
    s.place
   FROM (vault.sat_visit s
     JOIN dv_intervals i ON (((i.dv_hashkey_hub_customer = s.dv_hashkey_hub_customer) AND (i.dv_applied_timestamp = s.dv_applied_timestamp) AND (i.dv_load_timestamp = s.dv_load_timestamp))))
  WHERE (NOT s.dv_is_void);
CREATE VIEW vault.vc_sat_visit AS
 SELECT vh_sat_visit.dv_hashkey_hub_customer,
    vh_sat_visit.dv_hashdiff,
    vh_sat_visit.dv_sid,
    vh_sat_visit.dv_is_void,
    vh_sat_visit.dv_applied_timestamp,
    vh_sat_visit.dv_load_timestamp,
    vh_sat_visit.dv_recordsource,
    vh_sat_visit.dv_tenant_id,
    vh_sat_visit.dv_task_id,
    vh_sat_visit.dv_jira_id,
    vh_sat_visit.dv_user_id,
    vh_sat_visit.dv_delivery_id,
    vh_sat_visit.dv_applied_timestamp_end,
    vh_sat_visit.dv_currentflag,
    vh_sat_visit.place
   FROM vault.vh_sat_visit
  WHERE (vh_sat_visit.dv_currentflag = 1);
INSERT INTO dvflow.arrivals VALUES
	('customers', 1, 'customers/2024-01-01.csv', 'landed', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:36.924487', '23:1798710336734137981:1798710336734137981:2408549', '882f11192b32a672c4971ed6e357c79febd99bbeb260af93c12e24d8643a7cb6', '2024-01-01 00:00:00', 1, NULL, NULL),
	('customers', 2, 'customers/2024-01-02.csv', 'landed', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:36.949528', '21:1798710336734224611:1798710336734224611:2408566', '544965d069e7fd365e80800e5856adb65994533f0b905050a4acc46092ad59e5', '2024-01-02 00:00:00', 2, NULL, NULL),
	('customers', 3, 'customers/2024-01-03.csv', 'landed', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:36.973866', '44:1798710336734278836:1798710336734278836:2408581', 'e3ac526c59a46700fcb8eed2fc20a76f1a75227c7c79e84b43ef847f5d648b99', '2024-01-03 00:00:00', 3, NULL, NULL),
	('visits', 1, 'visits/first.csv', 'landed', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.159141', '36:1798710336734344958:1798710336734344958:2408614', 'd7b1fbb83d9fcb55f5c90e5748844e06675d79b67515e4bc457ecf622fa4a9b4', NULL, 1, NULL, NULL),
	('towns', 1, 'towns/2024-01-01.csv', 'landed', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.257484', '48:1798710336734407938:1798710336734407938:2408647', '09a2ab132bd1fb998f7a90781464b332ce5bf7a5ff59168223eaec7d1529e431', '2024-01-01 00:00:00', 1, NULL, NULL),
	('towns', 2, 'towns/2024-01-02.csv', 'landed', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.275517', '53:1798710336734457354:1798710336734457354:2408663', '478abd5841332c4b965003b3280de8239d86cb5eb7d88427bea1f754cf2ab89b', '2024-01-02 00:00:00', 2, NULL, NULL);
INSERT INTO dvflow.consumed VALUES
	('hub_customer__customers', 1, 1),
	('hub_customer__customers', 2, 1),
	('hub_customer__customers', 3, 1),
	('sat_profile', 1, 1),
	('sat_profile', 2, 1),
	('sat_profile', 3, 1),
	('hub_customer__visits', 1, 1),
	('sat_visit', 1, 1),
	('hub_town__towns', 1, 1),
	('hub_town__towns', 2, 1),
	('hub_customer__towns', 1, 1),
	('hub_customer__towns', 2, 1),
	('lnk_mayor__towns', 1, 1),
	('lnk_mayor__towns', 2, 1),
	('sat_town', 1, 1),
	('sat_town', 2, 1),
	('sat_town_status', 1, 1),
	('sat_town_status', 2, 1);
INSERT INTO dvflow.deliveries VALUES
	('customers', 1, 1, 'file', 'customers/2024-01-01.csv', '882f11192b32a672c4971ed6e357c79febd99bbeb260af93c12e24d8643a7cb6', '2024-01-01 00:00:00', '2024-01-01 00:00:00', 2, 2, 0, '{"id": "", "name": ""}', '["dv_hashkey_hub_customer"]', NULL, '66f5d6e44bbb4a57ab3ca6a8034bba67', 'run_20261231T094536_3a1522a3', 'loader', '2026-12-31 09:45:36.916684'),
	('customers', 2, 2, 'file', 'customers/2024-01-02.csv', '544965d069e7fd365e80800e5856adb65994533f0b905050a4acc46092ad59e5', '2024-01-02 00:00:00', '2024-01-02 00:00:00', 1, 1, 0, '{"id": "", "name": ""}', '["dv_hashkey_hub_customer"]', NULL, '66f5d6e44bbb4a57ab3ca6a8034bba67', 'run_20261231T094536_3a1522a3', 'loader', '2026-12-31 09:45:36.942876'),
	('customers', 3, 3, 'file', 'customers/2024-01-03.csv', 'e3ac526c59a46700fcb8eed2fc20a76f1a75227c7c79e84b43ef847f5d648b99', '2024-01-03 00:00:00', '2024-01-03 00:00:00', 1, 1, 0, '{"id": "", "name": ""}', '["dv_hashkey_hub_customer"]', NULL, '66f5d6e44bbb4a57ab3ca6a8034bba67', 'run_20261231T094536_3a1522a3', 'loader', '2026-12-31 09:45:36.967059'),
	('visits', 1, 1, 'file', 'visits/first.csv', 'd7b1fbb83d9fcb55f5c90e5748844e06675d79b67515e4bc457ecf622fa4a9b4', '2024-01-01 00:00:00', '2024-01-01 00:00:00', 1, 1, 0, '{"id": "", "place": "", "seen_at": ""}', '["dv_hashkey_hub_customer"]', NULL, 'd5f14f3bbd6f404a8b74a6667f5cf5bf', 'run_20261231T094536_3a1522a3', 'loader', '2026-12-31 09:45:37.150947'),
	('towns', 1, 1, 'file', 'towns/2024-01-01.csv', '09a2ab132bd1fb998f7a90781464b332ce5bf7a5ff59168223eaec7d1529e431', '2024-01-01 00:00:00', '2024-01-01 00:00:00', 2, 2, 0, '{"town": "", "mayor": "", "river": ""}', '["dv_hashkey_hub_town"]', NULL, 'abf8ffb9f55247388f35a4d24e327e3a', 'run_20261231T094536_3a1522a3', 'loader', '2026-12-31 09:45:37.251798'),
	('towns', 2, 2, 'file', 'towns/2024-01-02.csv', '478abd5841332c4b965003b3280de8239d86cb5eb7d88427bea1f754cf2ab89b', '2024-01-02 00:00:00', '2024-01-02 00:00:00', 2, 2, 0, '{"town": "", "mayor": "", "river": ""}', '["dv_hashkey_hub_town"]', NULL, 'abf8ffb9f55247388f35a4d24e327e3a', 'run_20261231T094536_3a1522a3', 'loader', '2026-12-31 09:45:37.270397');
INSERT INTO dvflow.deployments VALUES
	('customers', 1, 'b80769a1df22d1263bc77cbfd937d1b79cb3a04406c86637131bbb4b4d939b1d', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"id": 1, "name": 1}, "fixed": {"column id": {"protection": null, "type": "text"}, "column name": {"protection": null, "type": "text"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["id"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "sat_profile": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_profile", "sequence": [], "tenant": ["default"], "type": "standard", "variant": "delta"}, "source customers": {"applied timestamp": "the file''s", "badge": "crm", "delivery": "delta", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer__customers": ["{\"key columns\": [\"id\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_profile": ["name"]}, "satellites_from": {"sat_profile": 1}, "views": [[null, "errors", "err_customers_history"], [null, "errors", "err_customers"], [null, "staging", "stg_crm_customers"], [null, "staging", "trp_crm_customers"], [null, "vault", "vh_sat_profile"], [null, "vault", "vc_sat_profile"]]}', '2026-12-31 09:45:36.860622'),
	('visits', 1, '913e679ce8b3cf11eb4ee37c97fe49039c81bc9326a709d31609a3a0184bc717', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"id": 1, "place": 1, "seen_at": 1}, "fixed": {"column id": {"protection": null, "type": "text"}, "column place": {"protection": null, "type": "text"}, "column seen_at": {"protection": null, "type": "timestamp"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["id"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "sat_visit": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["id"], "key treatment": ["standard"], "parent": "hub_customer", "place": "vault.sat_visit", "sequence": [], "tenant": ["default"], "type": "standard", "variant": "delta"}, "source visits": {"applied timestamp": "column seen_at", "badge": "crm", "delivery": "delta", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer__visits": ["{\"key columns\": [\"id\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_visit": ["place"]}, "satellites_from": {"sat_visit": 1}, "views": [[null, "errors", "err_visits_history"], [null, "errors", "err_visits"], [null, "staging", "stg_crm_visits"], [null, "staging", "trp_crm_visits"], [null, "vault", "vh_sat_visit"], [null, "vault", "vc_sat_visit"]]}', '2026-12-31 09:45:37.053521'),
	('towns', 1, 'f69254d7237412d3c1d12c8a0ebef8d2678dc56258ee778a0971bc32d795bada', '{"aliases_from": {}, "attributes_from": {}, "columns_from": {"mayor": 1, "river": 1, "town": 1}, "fixed": {"column mayor": {"protection": null, "type": "text"}, "column river": {"protection": null, "type": "text"}, "column town": {"protection": null, "type": "text"}, "dv_hashkey_hub_customer": {"array": [], "collision code": ["default"], "key columns": ["mayor"], "key treatment": ["standard"], "tenant": ["default"]}, "dv_hashkey_hub_town": {"array": [], "collision code": ["default"], "key columns": ["town"], "key treatment": ["standard"], "tenant": ["default"]}, "hub_customer": {"business key": ["customer_id"], "place": "vault.hub_customer"}, "hub_town": {"business key": ["town_id"], "place": "vault.hub_town"}, "lnk_mayor": {"array": [], "collision code": ["default", "default"], "key columns": ["town", "mayor"], "key treatment": ["standard", "standard"], "participants": ["dv_hashkey_hub_town", "dv_hashkey_hub_customer"], "place": "vault.lnk_mayor", "tenant": ["default", "default"]}, "sat_town": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["town"], "key treatment": ["standard"], "parent": "hub_town", "place": "vault.sat_town", "sequence": [], "tenant": ["default"], "type": "standard", "variant": "delta"}, "sat_town_status": {"array": [], "child key": [], "collision code": ["default"], "driver keys": [], "key columns": ["town"], "key treatment": ["standard"], "parent": "hub_town", "place": "vault.sat_town_status", "sequence": [], "tenant": ["default"], "type": "status_tracking", "variant": "delta"}, "source towns": {"applied timestamp": "the file''s", "badge": "crm", "delivery": "full", "hashing": "sha1, recipe dvflow", "order_by": [], "ranking of deliveries": "separate", "schemas": ["landing", "vault", "errors"], "timezone": "UTC"}}, "inputs": {"hub_customer__towns": ["{\"key columns\": [\"mayor\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"], "hub_town__towns": ["{\"key columns\": [\"town\"], \"key treatment\": [\"standard\"], \"array\": [], \"collision code\": [\"default\"], \"tenant\": [\"default\"]}"]}, "payloads": {"sat_town": ["river"], "sat_town_status": []}, "satellites_from": {"sat_town": 1, "sat_town_status": 1}, "views": [[null, "errors", "err_towns_history"], [null, "errors", "err_towns"], [null, "staging", "stg_crm_towns"], [null, "staging", "trp_crm_towns"], [null, "vault", "vh_sat_town"], [null, "vault", "vc_sat_town"], [null, "staging", "stg_st_crm_towns_hub_town"], [null, "vault", "vh_sat_town_status"], [null, "vault", "vc_sat_town_status"]]}', '2026-12-31 09:45:37.215559');
INSERT INTO dvflow.format VALUES
	(1, 'sha1, recipe dvflow');
INSERT INTO dvflow.loads VALUES
	('hub_customer__customers', 1, 'vault.hub_customer', '15a72d3ebe3a42a1a7ac2056736e8cf1', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:36.987735', '2026-12-31 09:45:37.001949', 3, 4, 2, NULL),
	('sat_profile', 1, 'vault.sat_profile', 'daed81c69f2c466f9940d5127b302baa', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.004871', '2026-12-31 09:45:37.013612', 3, 4, 4, NULL),
	('hub_customer__visits', 1, 'vault.hub_customer', '1b77a78ef32b476bacefa22c520ddb6d', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.162614', '2026-12-31 09:45:37.168676', 1, 1, 0, NULL),
	('sat_visit', 1, 'vault.sat_visit', '8ae61fbd042d4fba8b68e3ec2f1c82c0', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.170387', '2026-12-31 09:45:37.175389', 1, 1, 1, NULL),
	('hub_town__towns', 1, 'vault.hub_town', '3f081a578d7a4b2d868827e53048ef69', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.283791', '2026-12-31 09:45:37.292918', 2, 4, 3, NULL),
	('hub_customer__towns', 1, 'vault.hub_customer', 'a7ed5b9ff3894b189630cbc9933ceb0d', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.294577', '2026-12-31 09:45:37.301418', 2, 4, 0, NULL),
	('lnk_mayor__towns', 1, 'vault.lnk_mayor', 'e63c32ac1b234205bd0e1a7909a77433', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.30311', '2026-12-31 09:45:37.314478', 2, 4, 3, NULL),
	('sat_town', 1, 'vault.sat_town', '0bb25fb9b16840ba8409460b625282ef', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.316169', '2026-12-31 09:45:37.32193', 2, 4, 3, NULL),
	('sat_town_status', 1, 'vault.sat_town_status', 'bc9754d39c1742f8a475dd86cff5624a', 'run_20261231T094536_3a1522a3', '2026-12-31 09:45:37.323743', '2026-12-31 09:45:37.339368', 2, 4, 4, NULL);
INSERT INTO dvflow.snapshots VALUES
	('towns', 1, '2024-01-01 00:00:00', true),
	('towns', 2, '2024-01-02 00:00:00', true);
INSERT INTO landing.customers VALUES
	(1, 1, 2, '2024-01-01 00:00:00', '2026-12-31 09:45:36.916684', false, 'crm.customers', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'c1', 'Zoë'),
	(1, 1, 3, '2024-01-01 00:00:00', '2026-12-31 09:45:36.916684', false, 'crm.customers', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'c2', 'José'),
	(2, 2, 2, '2024-01-02 00:00:00', '2026-12-31 09:45:36.942876', false, 'crm.customers', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'c1', 'Zoë Ágh'),
	(3, 3, 2, '2024-01-03 00:00:00', '2026-12-31 09:45:36.967059', false, 'crm.customers', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'c2', 'José Muñoz');
INSERT INTO landing.towns VALUES
	(1, 1, 2, '2024-01-01 00:00:00', '2026-12-31 09:45:37.251798', false, 'crm.towns', 'run_20261231T094536_3a1522a3', 'loader', NULL, '£ódŸ', 'c1', '£ódka'),
	(1, 1, 3, '2024-01-01 00:00:00', '2026-12-31 09:45:37.251798', false, 'crm.towns', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'Radom', 'c2', 'Mleczna'),
	(2, 2, 2, '2024-01-02 00:00:00', '2026-12-31 09:45:37.270397', false, 'crm.towns', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'Łódź', 'c1', 'Łódka'),
	(2, 2, 3, '2024-01-02 00:00:00', '2026-12-31 09:45:37.270397', false, 'crm.towns', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'Radom', 'c2', 'Mleczna');
INSERT INTO landing.visits VALUES
	(1, 1, 2, '2024-01-01 00:00:00', '2026-12-31 09:45:37.150947', false, 'crm.visits', 'run_20261231T094536_3a1522a3', 'loader', NULL, 'c1', 'Café', '2024-01-01 00:00:00');
INSERT INTO vault.hub_customer VALUES
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', 'C1', 'default', '2024-01-01 00:00:00', '2026-12-31 09:45:36.987735', 'crm.customers', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', 'C2', 'default', '2024-01-01 00:00:00', '2026-12-31 09:45:36.987735', 'crm.customers', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1);
INSERT INTO vault.hub_town VALUES
	('\x162a99bef1b174830d48398ab7c4cd1abaca564b', 'ŁÓDŹ', 'default', '2024-01-02 00:00:00', '2026-12-31 09:45:37.283791', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 2),
	('\x964d80beef76ebcb836234922b808ba964c745c6', '£ÓDŸ', 'default', '2024-01-01 00:00:00', '2026-12-31 09:45:37.283791', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1),
	('\xbddc15634d732e04e28ed300eca76882eaf31415', 'RADOM', 'default', '2024-01-01 00:00:00', '2026-12-31 09:45:37.283791', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1);
INSERT INTO vault.lnk_mayor VALUES
	('\x11faf10b0b8e2e8f8e510935c4c3ecc24ff0415e', '\x162a99bef1b174830d48398ab7c4cd1abaca564b', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-02 00:00:00', '2026-12-31 09:45:37.30311', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 2),
	('\x341959dd3d1228f80589fc7a82c46b169b79b4a2', '\x964d80beef76ebcb836234922b808ba964c745c6', '\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '2024-01-01 00:00:00', '2026-12-31 09:45:37.30311', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1),
	('\x746721908dc59d10e9066b4284a1b91897b7ba95', '\xbddc15634d732e04e28ed300eca76882eaf31415', '\xfe7d37a04580d8677c3610699a28853fddbcf209', '2024-01-01 00:00:00', '2026-12-31 09:45:37.30311', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1);
INSERT INTO vault.sat_profile VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x4771a7b47db3a5a31ed1e4375e91e7cdc675060b', 2, false, '2024-01-01 00:00:00', '2026-12-31 09:45:37.004871', 'crm.customers', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1, 'Zoë'),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x54af0edd31a160fadf796143000dd5940b3d8720', 5, false, '2024-01-02 00:00:00', '2026-12-31 09:45:37.004871', 'crm.customers', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 2, 'Zoë Ágh'),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\x8f72d20b6370ad3d02b63bbee52bfa7b5d75aa15', 3, false, '2024-01-01 00:00:00', '2026-12-31 09:45:37.004871', 'crm.customers', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1, 'José'),
	('\xfe7d37a04580d8677c3610699a28853fddbcf209', '\x43fe782c985feea187e6a8ea920bc78989d707de', 8, false, '2024-01-03 00:00:00', '2026-12-31 09:45:37.004871', 'crm.customers', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 3, 'José Muñoz');
INSERT INTO vault.sat_town VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL),
	('\x162a99bef1b174830d48398ab7c4cd1abaca564b', '\x92d814f0d3141978af776330b2ceca797a2eef95', 5, false, '2024-01-02 00:00:00', '2026-12-31 09:45:37.316169', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 2, 'Łódka'),
	('\x964d80beef76ebcb836234922b808ba964c745c6', '\x41cabe14ecd070763fc2ec6e897a79d870479318', 2, false, '2024-01-01 00:00:00', '2026-12-31 09:45:37.316169', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1, '£ódka'),
	('\xbddc15634d732e04e28ed300eca76882eaf31415', '\x9e37a02f5955983d5678c0d7cefdfbad4f55634b', 3, false, '2024-01-01 00:00:00', '2026-12-31 09:45:37.316169', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1, 'Mleczna');
INSERT INTO vault.sat_town_status VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL),
	('\x162a99bef1b174830d48398ab7c4cd1abaca564b', '\xca73ab65568cd125c2d27a22bbd9e863c10b675d', 1, false, '2024-01-02 00:00:00', '2026-12-31 09:45:37.323743', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 2, 'I'),
	('\x964d80beef76ebcb836234922b808ba964c745c6', '\xca73ab65568cd125c2d27a22bbd9e863c10b675d', 2, false, '2024-01-01 00:00:00', '2026-12-31 09:45:37.323743', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1, 'I'),
	('\xbddc15634d732e04e28ed300eca76882eaf31415', '\xca73ab65568cd125c2d27a22bbd9e863c10b675d', 3, false, '2024-01-01 00:00:00', '2026-12-31 09:45:37.323743', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1, 'I'),
	('\x964d80beef76ebcb836234922b808ba964c745c6', '\x50c9e8d5fc98727b4bbc93cf5d64a68db647f04f', 4, false, '2024-01-02 00:00:00', '2026-12-31 09:45:37.323743', 'crm.towns', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 2, 'D');
INSERT INTO vault.sat_visit VALUES
	('\x0000000000000000000000000000000000000000', '\x0000000000000000000000000000000000000000', 0, false, '1900-01-01 00:00:00', '1900-01-01 00:00:00', 'GHOST', 'GHOST', 'GHOST', 'GHOST', 'GHOST', NULL, NULL),
	('\x7b0f2b4f671f79fb8d38e0e0b6838bc595f35f72', '\x7d640861339732865c0b8115ba34f943e54fd3d4', 2, false, '2024-01-01 00:00:00', '2026-12-31 09:45:37.170387', 'crm.visits', 'default', 'run_20261231T094536_3a1522a3', 'N/A', 'loader', 1, 'Café');
CREATE INDEX ix_alerts_source ON dvflow.alerts USING btree (source);
CREATE INDEX ix_arrivals_source_arrival_id ON dvflow.arrivals USING btree (source, arrival_id);
CREATE INDEX ix_consumed_unit_id_delivery_id ON dvflow.consumed USING btree (unit_id, delivery_id);
CREATE INDEX ix_deliveries_source_delivery_id ON dvflow.deliveries USING btree (source, delivery_id);
CREATE INDEX ix_deployments_source_revision ON dvflow.deployments USING btree (source, revision);
CREATE INDEX ix_loads_target_unit_id ON dvflow.loads USING btree (target, unit_id);
CREATE INDEX ix_settlements_source_reject_id ON dvflow.settlements USING btree (source, reject_id);
CREATE INDEX ix_snapshots_source_applied_timestamp ON dvflow.snapshots USING btree (source, applied_timestamp);
CREATE INDEX ix_rej_customers_dv_delivery_id ON errors.rej_customers USING btree (dv_delivery_id);
CREATE INDEX ix_rej_towns_dv_delivery_id ON errors.rej_towns USING btree (dv_delivery_id);
CREATE INDEX ix_rej_visits_dv_delivery_id ON errors.rej_visits USING btree (dv_delivery_id);
CREATE INDEX ix_customers_dv_delivery_id_dv_is_trapped ON landing.customers USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_towns_dv_delivery_id_dv_is_trapped ON landing.towns USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_visits_dv_delivery_id_dv_is_trapped ON landing.visits USING btree (dv_delivery_id, dv_is_trapped);
CREATE INDEX ix_hub_customer_dv_hashkey_hub_customer ON vault.hub_customer USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_hub_town_dv_hashkey_hub_town ON vault.hub_town USING btree (dv_hashkey_hub_town);
CREATE INDEX ix_lnk_mayor_dv_hashkey_lnk_mayor ON vault.lnk_mayor USING btree (dv_hashkey_lnk_mayor);
CREATE INDEX ix_sat_profile_dv_hashkey_hub_customer ON vault.sat_profile USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_sat_profile_dv_sid ON vault.sat_profile USING btree (dv_sid);
CREATE INDEX ix_sat_town_dv_hashkey_hub_town ON vault.sat_town USING btree (dv_hashkey_hub_town);
CREATE INDEX ix_sat_town_dv_sid ON vault.sat_town USING btree (dv_sid);
CREATE INDEX ix_sat_town_status_dv_hashkey_hub_town ON vault.sat_town_status USING btree (dv_hashkey_hub_town);
CREATE INDEX ix_sat_town_status_dv_sid ON vault.sat_town_status USING btree (dv_sid);
CREATE INDEX ix_sat_visit_dv_hashkey_hub_customer ON vault.sat_visit USING btree (dv_hashkey_hub_customer);
CREATE INDEX ix_sat_visit_dv_sid ON vault.sat_visit USING btree (dv_sid);
