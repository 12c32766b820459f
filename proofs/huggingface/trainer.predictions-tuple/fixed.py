from transformers import T5Config, T5ForConditionalGeneration, Trainer, TrainingArguments


def metrics(result):
    logits = result.predictions[0] if isinstance(result.predictions, tuple) else result.predictions
    return {"accuracy": (logits.argmax(-1) == result.label_ids).mean()}


model = T5ForConditionalGeneration(T5Config(vocab_size=8, d_model=8, d_ff=8, num_layers=1, decoder_start_token_id=0))
rows = [{"input_ids": [2, 3], "labels": [4, 5]}]
print(Trainer(model, TrainingArguments("out", use_cpu=True), eval_dataset=rows, compute_metrics=metrics).evaluate())
