import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaCompatibility.SchemaCompatibilityType;

/** Has Avro's own library parse two versions of a schema, and say whether each reads the other. */
public final class Schemas {
    private Schemas() {}

    public static void main(String[] arguments) throws Exception {
        ObjectMapper json = new ObjectMapper();
        List<Object> answers = new ArrayList<>();
        for (JsonNode question : json.readTree(new File(arguments[0]))) {
            Schema before;
            Schema after;
            try {
                before = parse(question.get("old"));
                after = parse(question.get("new"));
            } catch (RuntimeException refusal) {
                answers.add(Map.of("refused", refusal.toString()));
                continue;
            }
            answers.add(Map.of("old_reads_new", reads(before, after), "new_reads_old", reads(after, before)));
        }
        json.writeValue(new File(arguments[1]), answers);
    }

    /** The texts of some files, of which the last is the topic's schema. */
    private static Schema parse(JsonNode texts) {
        Schema.Parser parser = new Schema.Parser().setValidateDefaults(false);
        Schema last = null;
        for (JsonNode text : texts) {
            last = parser.parse(text.asText());
        }
        return last;
    }

    private static boolean reads(Schema reader, Schema writer) {
        try {
            return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer).getType()
                    == SchemaCompatibilityType.COMPATIBLE;
        } catch (AvroRuntimeException ambiguous) {
            // A field whose name and alias match two fields of the writer.
            return false;
        }
    }
}
